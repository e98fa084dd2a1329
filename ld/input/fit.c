// Chooses images by their target ids. A processor's own code is preferred to its family's generic
// code, and that to code for no processor. Then the closest xnack and sramecc settings win.
#include "input/fit.h"

#include "base/diag.h"
#include "base/strmap.h"

// Each setting that matches exactly adds 1 to a rank.
enum { RANK = 10, FITS_ANY_PROCESSOR = RANK, FITS_FAMILY = 2 * RANK, FITS_PROCESSOR = 3 * RANK };

unsigned fit_of(TargetId id, const WantedTarget *wanted) {
    if (!id.mach || !wanted->origin)
        return FITS_ANY_PROCESSOR;
    const Processor *processor = processor_by_mach(wanted->id.mach);
    if (id.mach != wanted->id.mach && !(processor && processor->family == id.mach))
        return 0;
    unsigned fit = id.mach == wanted->id.mach ? FITS_PROCESSOR : FITS_FAMILY;
    for (TargetMode mode = 0; mode < MODE_COUNT; mode++) {
        Setting theirs = id.modes[mode], ours = wanted->id.modes[mode];
        if (theirs != ours && theirs >= SETTING_OFF &&
            ours >= (wanted->is_exact ? SETTING_ANY : SETTING_OFF))
            return 0;
        fit += theirs == ours;
    }
    return fit;
}

static unsigned fit_of_image(Task *task, const DeviceImage *image, const WantedTarget *wanted) {
    TargetId id = {0};
    if (image->target.size && wanted->origin && target_id_parse(task, image->target, &id))
        return 0; // A processor that we do not know is not the one that is wanted.
    return fit_of(id, wanted);
}

const char *fit_list_targets(Task *task, const ImageVec *images) {
    Buffer text = {0};
    StrMap seen = {0};
    VEC_EACH (image, *images) {
        Str name = image->target.size ? image->target : STR("no particular processor");
        void **slot = strmap_slot(task, &seen, name);
        if (!*slot)
            buffer_printf(task, &text, "%s%.*s", text.count ? ", " : "", STR_ARG(name));
        *slot = &seen;
    }
    return buffer_text(task, &text);
}

// Joined units may differ in their settings, and some may suit every processor.
static bool is_taken(const Package *package, unsigned fit, unsigned best) {
    return package->may_be_joined ? fit / RANK == best / RANK || fit == FITS_ANY_PROCESSOR
                                  : fit == best;
}

void fit_choose(Task *task, const Package *package, const ImageVec *images,
                const WantedTarget *wanted, ImageVec *chosen) {
    uint8_t *fits = RAW_ARRAY(task, uint8_t, images->count);
    size_t best = 0;
    for (size_t i = 0; i < images->count; i++) {
        fits[i] = (uint8_t)fit_of_image(task, &images->items[i], wanted);
        best = fits[i] > fits[best] ? i : best;
    }
    for (size_t i = 0; i < images->count && fits[best]; i++) {
        const DeviceImage *image = &images->items[i];
        if (i != best && fits[i] == fits[best] &&
            !(package->may_be_joined && str_equal(image->target, images->items[best].target)))
            diag_fail(task, MSG_BUNDLE_TARGET,
                      "%s: the offload bundle has entries for %s; choose one with %s",
                      package->label, fit_list_targets(task, images),
                      wanted->is_exact ? "a longer target id" : "--mcpu");
        if (is_taken(package, fits[i], fits[best]))
            VEC_PUSH(task, *chosen, *image);
    }
}
