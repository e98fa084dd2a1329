// Reads and checks the records of .amdgpu.info.
#include "amdgpu/info.h"

typedef enum { PAYLOAD_UNKNOWN, PAYLOAD_NUMBER, PAYLOAD_SYMBOL, PAYLOAD_TYPE } Payload;

static const uint8_t payloads[] = {
    [INFO_FUNCTION] = PAYLOAD_SYMBOL,    [INFO_FLAGS] = PAYLOAD_NUMBER,
    [INFO_SGPRS] = PAYLOAD_NUMBER,       [INFO_VGPRS] = PAYLOAD_NUMBER,
    [INFO_AGPRS] = PAYLOAD_NUMBER,       [INFO_FRAME] = PAYLOAD_NUMBER,
    [INFO_USE] = PAYLOAD_SYMBOL,         [INFO_CALL] = PAYLOAD_SYMBOL,
    [INFO_INDIRECT_CALL] = PAYLOAD_TYPE, [INFO_TYPE] = PAYLOAD_TYPE,
};

static _Noreturn void reject(Task *task, const InfoReader *reader, const char *cause) {
    diag_fail(task, MSG_BAD_INFO, "%s: malformed record: %s",
              section_place(task, reader->sections.records, reader->at), cause);
}

InfoReader info_start(Task *task, InfoSections sections) {
    const Section *records = sections.records;
    size_t size = (records->size + 1) * sizeof(uint32_t);
    uint32_t *reloc_at = memset(arena_scratch(task, size), 0, size);
    for (uint32_t i = 0; i < records->reloc_count; i++)
        reloc_at[section_reloc(task, records, i).offset] = i + 1;
    return (InfoReader){sections, 0, reloc_at};
}

static Reloc read_reference(Task *task, const InfoReader *reader) {
    uint32_t index = reader->reloc_at[reader->at + INFO_HEADER_SIZE];
    Reloc reloc = index ? section_reloc(task, reader->sections.records, index - 1) : (Reloc){0};
    if (!reloc.symbol || reloc.row->type != R_AMDGPU_ABS64)
        reject(task, reader, "no R_AMDGPU_ABS64 relocation names its symbol");
    return reloc;
}

static Str read_type(Task *task, const InfoReader *reader, uint32_t offset) {
    const Section *section = reader->sections.strings;
    Str strings = section ? section_bytes(task, section) : (Str){0};
    if (!strings.data)
        reject(task, reader, "it names a type, but the object has no .amdgpu.strtab");
    const char *end =
        offset < strings.size ? memchr(strings.data + offset, 0, strings.size - offset) : NULL;
    if (!end)
        reject(task, reader,
               text_printf(task, "no string of .amdgpu.strtab is at offset %u", offset));
    return (Str){strings.data + offset, (size_t)(end - strings.data) - offset};
}

static void read_payload(Task *task, InfoReader *reader, InfoRecord *record, Payload payload) {
    size_t size = payload == PAYLOAD_SYMBOL ? sizeof(uint64_t) : sizeof(uint32_t);
    if (record->size != INFO_HEADER_SIZE + size)
        reject(task, reader,
               text_printf(task, "kind %u has %zu bytes, not %zu", record->kind,
                           record->size - INFO_HEADER_SIZE, size));
    reader->in_scope |= record->kind == INFO_FUNCTION;
    if (!reader->in_scope)
        reject(task, reader, "it comes before the first function");
    record->number =
        load32(section_bytes(task, reader->sections.records).data + reader->at + INFO_HEADER_SIZE);
    if (payload == PAYLOAD_SYMBOL)
        record->reference = read_reference(task, reader);
    else if (payload == PAYLOAD_TYPE)
        record->type = read_type(task, reader, record->number);
}

bool info_next(Task *task, InfoReader *reader, InfoRecord *record) {
    const Section *records = reader->sections.records;
    size_t room = records->size - reader->at;
    if (!room)
        return false;
    const uint8_t *bytes = (const uint8_t *)section_bytes(task, records).data + reader->at;
    if (room < INFO_HEADER_SIZE || bytes[1] > room - INFO_HEADER_SIZE)
        reject(task, reader, "it runs past the end of its section");
    *record = (InfoRecord){bytes[0], reader->at, INFO_HEADER_SIZE + (size_t)bytes[1]};
    if (record->kind < COUNT(payloads) && payloads[record->kind] != PAYLOAD_UNKNOWN)
        read_payload(task, reader, record, payloads[record->kind]);
    reader->at += record->size;
    return true;
}
