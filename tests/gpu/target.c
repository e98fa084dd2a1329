// Target ids, e_flags and register arithmetic. The expected values are clang's.
#include "../unit/fixture.h"

#include "target/descriptor.h"
#include "target/elf.h"
#include "target/features.h"
#include "target/target_id.h"

static const Processor *named(const char *name) {
    return processor_by_name(str_of(name));
}

TASK_TEST(ids_become_flags) {
    static const struct {
        const char *text, *canonical;
        unsigned version;
        uint32_t flags;
    } cases[] = {
        {"gfx90a", "gfx90a", 5, 0x53f},
        {"gfx90a:xnack+:sramecc-", "gfx90a:sramecc-:xnack+", 4, 0xb3f},
        {"gfx90a", "gfx90a", 3, 0x33f},
        {"gfx906:xnack-", "gfx906:xnack-", 3, 0x22f},
        {"fiji", "gfx803", 6, 0x2a},
        {"gfx9-generic:xnack-", "gfx9-generic:xnack-", 6, 0x1000251},
        {"gfx10-3-generic", "gfx10-3-generic", 6, 0x1000053},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        TargetId id;
        assert_null(target_id_parse(task, str_of(cases[i].text), &id));
        Target target = target_make(ELFOSABI_AMDGPU_HSA, cases[i].version, id);
        assert_int_equal(target.flags, cases[i].flags);
        assert_int_equal(target_code_object_version(target), cases[i].version);
        assert_string_equal(target_id_text(task, target_id_of(target)), cases[i].canonical);
    }
}

TASK_TEST(bad_ids_name_their_fault) {
    static const char *const cases[][2] = {
        {"", "unknown processor ''"},
        {"gfx110", "unknown processor 'gfx110'"},
        {"gfx1100:xnack+", "gfx1100 has no xnack mode"},
        {"gfx90a:xnack+:xnack+", "xnack is given twice"},
        {"gfx90a:xnack", "'xnack' is not one of sramecc+, sramecc-, xnack+ and xnack-"},
        {"gfx90a:", "'' is not one of sramecc+, sramecc-, xnack+ and xnack-"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        TargetId id;
        assert_string_equal(target_id_parse(task, str_of(cases[i][0]), &id), cases[i][1]);
    }
}

// Generic code is held to the generic row's limits, so no member may have less.
TEST(rows_are_unique_and_families_agree) {
    const Processor *processor;
    for (size_t i = 0; (processor = processor_at(i)); i++) {
        assert_ptr_equal(processor_by_mach(processor->mach), processor);
        assert_ptr_equal(named(processor->name), processor);
        if (!processor->family)
            continue;
        const Processor *family = processor_by_mach(processor->family);
        assert_true(processor_is_generic(family));
        assert_true(processor->design->max_lds >= family->design->max_lds);
        assert_int_equal(processor->design->vgpr_granule, family->design->vgpr_granule);
    }
}

TEST(registers_are_counted_as_the_hardware_does) {
    assert_int_equal(processor_total_vgprs(named("gfx908"), 9, 5), 9);
    assert_int_equal(processor_total_vgprs(named("gfx90a"), 9, 5), 17);
    assert_int_equal(processor_vgpr_blocks(named("gfx1100"), 32, 41), 5);
    assert_int_equal(processor_vgpr_blocks(named("gfx1100"), 64, 41), 10);
    assert_int_equal(processor_vgpr_blocks(named("gfx1250"), 32, 0), 0);
    assert_int_equal(processor_extra_sgprs(named("gfx700"), true, true, false), 4);
    assert_int_equal(processor_extra_sgprs(named("gfx900"), true, false, true), 4);
    assert_int_equal(processor_extra_sgprs(named("gfx942"), false, false, false), 6);
    assert_int_equal(processor_extra_sgprs(named("gfx1030"), true, true, false), 2);
    assert_int_equal(processor_waves_by_vgprs(named("gfx900"), 64, 100), 2);
    assert_int_equal(processor_waves_by_vgprs(named("gfx90a"), 64, 100), 4);
    assert_int_equal(processor_waves_by_vgprs(named("gfx1100"), 32, 100), 12);
    assert_int_equal(processor_waves_by_vgprs(named("gfx1102"), 32, 100), 9);
}

TEST(features_follow_the_processor) {
    const Feature *mai = feature_by_name(STR("mai_insts"));
    assert_true(feature_is_in(mai, named("gfx908")) && feature_is_in(mai, named("gfx90a")));
    assert_false(feature_is_in(mai, named("gfx909")) || feature_is_in(mai, named("gfx1010")));
    assert_null(feature_by_name(STR("mai")));
}

TEST(no_two_fields_of_a_processor_overlap) {
    const Processor *processor;
    for (size_t i = 0; (processor = processor_at(i)); i++) {
        char descriptor[DESCRIPTOR_SIZE] = {0};
        for (DescriptorField field = 0; field < KD_FIELD_COUNT; field++) {
            if (!descriptor_has(processor, field))
                continue;
            assert_int_equal(descriptor_get(descriptor, field), 0);
            descriptor_set(descriptor, field, descriptor_max(field));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_become_flags),
        cmocka_unit_test(bad_ids_name_their_fault),
        cmocka_unit_test(rows_are_unique_and_families_agree),
        cmocka_unit_test(registers_are_counted_as_the_hardware_does),
        cmocka_unit_test(features_follow_the_processor),
        cmocka_unit_test(no_two_fields_of_a_processor_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
