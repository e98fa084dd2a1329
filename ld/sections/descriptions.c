// Finds the sections that describe each section, and drops them with it.
#include "sections/descriptions.h"

Descriptions descriptions_index(Task *task, const Link *link) {
    Descriptions index = {0};
    VEC_EACH (file, link->objects) {
        for (size_t i = (*file)->has_link_order ? (*file)->section_count : 0; i-- > 0;) {
            Section *section = &(*file)->sections[i];
            const Section *described = section_described(section);
            if (!described)
                continue;
            if (!index.first)
                index = (Descriptions){NEW_ARRAY(task, Section *, link->section_count),
                                       RAW_ARRAY(task, Section *, link->section_count)};
            index.next[section->ordinal] = index.first[described->ordinal];
            index.first[described->ordinal] = section;
        }
    }
    return index;
}

void descriptions_drop(Task *task, const Link *link, Descriptions index) {
    SectionVec dropped = {0};
    VEC_EACH (file, link->objects) {
        for (size_t i = 0; (*file)->has_link_order && i < (*file)->section_count; i++)
            if (!section_is_live(&(*file)->sections[i]))
                VEC_PUSH(task, dropped, &(*file)->sections[i]);
        while (dropped.count) {
            const Section *section = dropped.items[--dropped.count];
            for (Section *description = descriptions_first(index, section); description;
                 description = index.next[description->ordinal]) {
                if (!section_is_live(description))
                    continue;
                section_set_state(description, SECTION_DISCARDED);
                VEC_PUSH(task, dropped, description);
            }
        }
    }
}
