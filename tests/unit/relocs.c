// Every relocation row against values worked out by hand from the AMDGPU ELF ABI. The assembler and
// the linker share the table, so only a check like this one can catch a wrong row.
#include "amdgpu-ld/relocs.h"
#include "../tools/testing.h"

#include <string.h>

#define EACH(it, array)                                                                            \
    __auto_type it = (array);                                                                      \
    it < (array) + sizeof(array) / sizeof *(array);                                                \
    it++

// clang-format off
enum {
    NONE, ABS32_LO, ABS32_HI, ABS64, REL32, REL64, ABS32, GOTPCREL, GOTPCREL32_LO, GOTPCREL32_HI,
    REL32_LO, REL32_HI, RELATIVE64 = 13, REL16
};
// clang-format on

#define OLD 0xaaaaaaaaaaaaaaaa
#define LOW32(value) (0xaaaaaaaa00000000 | (value))
#define LOW16(value) (0xaaaaaaaaaaaa0000 | (value))

// Returns the eight bytes at the field, which is misaligned and starts as OLD.
static uint64_t applied(uint32_t type, amdgpu_reloc_inputs inputs, amdgpu_reloc_status status) {
    uint8_t bytes[10];
    memset(bytes, 0xaa, sizeof bytes);
    int64_t value;
    assert_int_equal(amdgpu_reloc_apply(amdgpu_reloc_by_type(type), &inputs, bytes + 1, &value),
                     status);
    assert_true(bytes[0] == 0xaa && bytes[9] == 0xaa);
    uint64_t field;
    memcpy(&field, bytes + 1, sizeof field);
    return field;
}

// The same place for a symbol and for its GOT slot.
static amdgpu_reloc_inputs aimed_at(uint64_t target, uint64_t place) {
    return (amdgpu_reloc_inputs){.S = target, .P = place, .GOT = target - 8, .G = 8};
}

TEST(rows_have_the_names_and_specifiers_of_the_abi) {
    static const struct {
        uint32_t type;
        const char *name, *specifier;
    } rows[] = {
        {0, "R_AMDGPU_NONE"},
        {1, "R_AMDGPU_ABS32_LO", "abs32@lo"},
        {2, "R_AMDGPU_ABS32_HI", "abs32@hi"},
        {3, "R_AMDGPU_ABS64", "abs64"},
        {4, "R_AMDGPU_REL32"},
        {5, "R_AMDGPU_REL64", "rel64"},
        {6, "R_AMDGPU_ABS32"},
        {7, "R_AMDGPU_GOTPCREL", "gotpcrel"},
        {8, "R_AMDGPU_GOTPCREL32_LO", "gotpcrel32@lo"},
        {9, "R_AMDGPU_GOTPCREL32_HI", "gotpcrel32@hi"},
        {10, "R_AMDGPU_REL32_LO", "rel32@lo"},
        {11, "R_AMDGPU_REL32_HI", "rel32@hi"},
        {13, "R_AMDGPU_RELATIVE64"},
        {14, "R_AMDGPU_REL16"},
    };
    for (EACH(it, rows)) {
        const amdgpu_reloc *row = amdgpu_reloc_by_type(it->type);
        assert_int_equal(row->type, it->type);
        assert_string_equal(row->name, it->name);
        if (it->specifier)
            assert_ptr_equal(amdgpu_reloc_by_specifier(it->specifier, strlen(it->specifier)), row);
        else
            assert_null(row->specifier);
    }
    assert_null(amdgpu_reloc_by_type(12));
    assert_null(amdgpu_reloc_by_type(15));
    assert_null(amdgpu_reloc_by_type(UINT32_MAX));
    assert_null(amdgpu_reloc_by_specifier("abs32", 5));
    assert_null(amdgpu_reloc_by_specifier("abs64x", 6));
    assert_null(amdgpu_reloc_by_specifier("abs64\0", 6));
    assert_null(amdgpu_reloc_by_specifier("", 0));
}

TEST(each_type_takes_its_own_inputs_and_bytes) {
    amdgpu_reloc_inputs far = {.S = 0x700000002000,
                               .A = 0x30,
                               .P = 0x100000001000,
                               .G = 0x18,
                               .GOT = 0x500000004000,
                               .B = 0x300000008000};
    assert_int_equal(applied(NONE, far, AMDGPU_RELOC_OK), OLD);
    assert_int_equal(amdgpu_reloc_by_type(NONE)->form, AMDGPU_RELOC_NONE);
    assert_int_equal(applied(ABS32_LO, far, AMDGPU_RELOC_OK), LOW32(0x2030));
    assert_int_equal(applied(ABS32_HI, far, AMDGPU_RELOC_OK), LOW32(0x7000));
    assert_int_equal(applied(ABS64, far, AMDGPU_RELOC_OK), 0x700000002030);
    assert_int_equal(applied(REL64, far, AMDGPU_RELOC_OK), 0x600000001030);
    assert_int_equal(applied(REL32_LO, far, AMDGPU_RELOC_OK), LOW32(0x1030));
    assert_int_equal(applied(REL32_HI, far, AMDGPU_RELOC_OK), LOW32(0x6000));
    assert_int_equal(applied(GOTPCREL32_LO, far, AMDGPU_RELOC_OK), LOW32(0x3048));
    assert_int_equal(applied(GOTPCREL32_HI, far, AMDGPU_RELOC_OK), LOW32(0x4000));
    assert_int_equal(applied(RELATIVE64, far, AMDGPU_RELOC_OK), 0x300000008030);

    amdgpu_reloc_inputs near = {
        .S = 0x2000, .A = 0x30, .P = 0x1000, .G = 0x18, .GOT = 0x4000, .B = 0x8000};
    assert_int_equal(applied(ABS32, near, AMDGPU_RELOC_OK), LOW32(0x2030));
    assert_int_equal(applied(REL32, near, AMDGPU_RELOC_OK), LOW32(0x1030));
    assert_int_equal(applied(GOTPCREL, near, AMDGPU_RELOC_OK), LOW32(0x3048));
    assert_int_equal(applied(REL16, near, AMDGPU_RELOC_OK), LOW16(0x40b));
}

TEST(halves_and_whole_fields_never_overflow) {
    static const struct {
        uint32_t type;
        uint64_t target, field;
    } cases[] = {
        {ABS32_LO, 0xfedcba9876543211, LOW32(0x76543211)},
        {ABS32_HI, 0xfedcba9800000001, LOW32(0xfedcba98)},
        {REL32_LO, 0xfedcba9876543211, LOW32(0x76543211)},
        {REL32_HI, 0xfedcba9800000001, LOW32(0xfedcba98)},
        {GOTPCREL32_LO, 0xfedcba9876543211, LOW32(0x76543211)},
        {GOTPCREL32_HI, 0xfedcba9800000001, LOW32(0xfedcba98)},
        {ABS64, 0xfedcba9876543211, 0xfedcba9876543211},
        {REL64, 0xfedcba9876543211, 0xfedcba9876543211},
    };
    for (EACH(it, cases))
        assert_int_equal(applied(it->type, aimed_at(it->target, 0), AMDGPU_RELOC_OK), it->field);
}

// A field that does not fit stays as it was.
TEST(checked_fields_end_exactly_at_their_range) {
    static const struct {
        uint32_t type;
        int64_t least, most, step; // Of S + A - P.
        uint64_t least_field, most_field;
        amdgpu_reloc_range range;
    } cases[] = {
        {ABS32, 0, 0xffffffff, 1, LOW32(0), LOW32(0xffffffff), {0, UINT32_MAX}},
        {REL32,
         INT32_MIN,
         INT32_MAX,
         1,
         LOW32(0x80000000),
         LOW32(0x7fffffff),
         {INT32_MIN, INT32_MAX}},
        {GOTPCREL,
         INT32_MIN,
         INT32_MAX,
         1,
         LOW32(0x80000000),
         LOW32(0x7fffffff),
         {INT32_MIN, INT32_MAX}},
        {REL16, -0x1fffc, 0x20000, 4, LOW16(0x8000), LOW16(0x7fff), {-32768, 32767}},
    };
    for (EACH(it, cases)) {
        uint32_t type = it->type;
        assert_int_equal(applied(type, aimed_at(it->least, 0), AMDGPU_RELOC_OK), it->least_field);
        assert_int_equal(applied(type, aimed_at(it->most, 0), AMDGPU_RELOC_OK), it->most_field);
        assert_int_equal(applied(type, aimed_at(it->least - it->step, 0), AMDGPU_RELOC_OVERFLOW),
                         OLD);
        assert_int_equal(applied(type, aimed_at(it->most + it->step, 0), AMDGPU_RELOC_OVERFLOW),
                         OLD);
        amdgpu_reloc_range range = amdgpu_reloc_range_of(amdgpu_reloc_by_type(type));
        assert_int_equal(range.min, it->range.min);
        assert_int_equal(range.max, it->range.max);
    }
}

TEST(a_branch_needs_a_whole_number_of_dwords) {
    for (uint64_t target = 0x2001; target < 0x2004; target++)
        assert_int_equal(applied(REL16, aimed_at(target, 0x1000), AMDGPU_RELOC_MISALIGNED), OLD);
}

TEST(a_constant_may_be_negative) {
    amdgpu_reloc_inputs inputs = {.S = (uint64_t)INT32_MIN, .flags = AMDGPU_RELOC_CONSTANT};
    assert_int_equal(applied(ABS32, inputs, AMDGPU_RELOC_OK), LOW32(0x80000000));
    inputs.S--;
    assert_int_equal(applied(ABS32, inputs, AMDGPU_RELOC_OVERFLOW), OLD);
    inputs.S = UINT32_MAX;
    assert_int_equal(applied(ABS32, inputs, AMDGPU_RELOC_OK), LOW32(0xffffffff));
}

// Where the two columns differ, REL cannot say what the source means.
TEST(rel_and_rela_give_the_worked_results) {
    static const struct {
        uint32_t type;
        int64_t addend;
        uint64_t stored, S, P, rel, rela;
    } cases[] = {
        {ABS32_HI, 8, LOW32(8), 0x100001000, 0, LOW32(1), LOW32(1)},
        {ABS32_HI, 8, LOW32(8), 0x1fffffffc, 0, LOW32(2), LOW32(2)},
        {ABS32_LO, 8, LOW32(8), 0x1fffffffc, 0, LOW32(4), LOW32(4)},
        {ABS32_HI, 0x80000000, LOW32(0x80000000), 0x100001000, 0, LOW32(1), LOW32(1)},
        {ABS32_HI, -8, LOW32(0xfffffff8), 0x100001000, 0, LOW32(2), LOW32(1)},
        {ABS32_HI, 0x100000008, LOW32(8), 0x100001000, 0, LOW32(1), LOW32(2)},
        {REL32_LO, 4, LOW32(4), 0x2000, 0x1004, LOW32(0x1000), LOW32(0x1000)},
        {REL32_HI, 12, LOW32(12), 0x2000, 0x100c, LOW32(0), LOW32(0)},
        {REL32_LO, 4, LOW32(4), 0x400, 0x1004, LOW32(0xfffff400), LOW32(0xfffff400)},
        {REL32_HI, 12, LOW32(12), 0x400, 0x100c, LOW32(0xffffffff), LOW32(0xffffffff)},
        {REL32_LO, -4, LOW32(0xfffffffc), 0x2000, 0x1004, LOW32(0xff8), LOW32(0xff8)},
        {REL32_HI, -4, LOW32(0xfffffffc), 0x2000, 0x100c, LOW32(1), LOW32(0)},
        {GOTPCREL32_LO, 4, LOW32(4), 0x2000, 0x1004, LOW32(0x1000), LOW32(0x1000)},
        {GOTPCREL32_HI, -4, LOW32(0xfffffffc), 0x2000, 0x100c, LOW32(1), LOW32(0)},
        // A checked field holds if either extension of its addend fits.
        {ABS32, -4, LOW32(0xfffffffc), 0x2000, 0, LOW32(0x1ffc), LOW32(0x1ffc)},
        {ABS32, 0x80000000, LOW32(0x80000000), 0x2000, 0, LOW32(0x80002000), LOW32(0x80002000)},
        {REL32, -4, LOW32(0xfffffffc), 0x2000, 0x1000, LOW32(0xffc), LOW32(0xffc)},
        {GOTPCREL, -4, LOW32(0xfffffffc), 0x2000, 0x1000, LOW32(0xffc), LOW32(0xffc)},
        {ABS64, -8, 0xfffffffffffffff8, 0x100001000, 0, 0x100000ff8, 0x100000ff8},
        {REL64, 0x100000010, 0x100000010, 0x2000, 0x1000, 0x100001010, 0x100001010},
        {RELATIVE64, 0x100000010, 0x100000010, 0, 0, 0x100000010, 0x100000010},
        {REL16, 0, LOW16(0xffff), 0x2000, 0x1000, LOW16(0x3ff), LOW16(0x3ff)},
        {REL16, 8, LOW16(1), 0x2000, 0x1000, LOW16(0x401), LOW16(0x401)},
        {REL16, -8, LOW16(0xfffd), 0x1000, 0x2000, LOW16(0xfbfd), LOW16(0xfbfd)},
    };
    for (EACH(it, cases)) {
        const amdgpu_reloc *row = amdgpu_reloc_by_type(it->type);
        uint64_t field = OLD;
        amdgpu_reloc_status status = amdgpu_reloc_store_addend(row, it->addend, &field);
        assert_int_equal(field, it->stored);
        assert_int_equal(status == AMDGPU_RELOC_OK, it->rel == it->rela);

        amdgpu_reloc_inputs inputs = aimed_at(it->S, it->P);
        inputs.A = it->addend;
        assert_int_equal(applied(it->type, inputs, AMDGPU_RELOC_OK), it->rela);
        inputs.A = amdgpu_reloc_read_addend(row, &field);
        inputs.flags = AMDGPU_RELOC_IMPLICIT_ADDEND;
        assert_int_equal(applied(it->type, inputs, AMDGPU_RELOC_OK), it->rel);
    }
}

TEST(a_four_byte_addend_is_zero_extended) {
    static const uint32_t types[] = {ABS32_LO, ABS32_HI,      REL32,         ABS32,   GOTPCREL,
                                     REL32_LO, GOTPCREL32_LO, GOTPCREL32_HI, REL32_HI};
    uint64_t field = LOW32(0xfffffff8);
    for (EACH(type, types))
        assert_int_equal(amdgpu_reloc_read_addend(amdgpu_reloc_by_type(*type), &field), 0xfffffff8);
}

TEST(only_an_implicit_addend_may_be_read_as_negative) {
    amdgpu_reloc_inputs inputs = {.S = 0x2000, .A = 0xfffffffc};
    assert_int_equal(applied(ABS32, inputs, AMDGPU_RELOC_OVERFLOW), OLD);
    inputs = (amdgpu_reloc_inputs){
        .S = 0x100000004, .A = 0xfffffffc, .flags = AMDGPU_RELOC_IMPLICIT_ADDEND};
    assert_int_equal(applied(ABS32, inputs, AMDGPU_RELOC_OVERFLOW), OLD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_have_the_names_and_specifiers_of_the_abi),
        cmocka_unit_test(each_type_takes_its_own_inputs_and_bytes),
        cmocka_unit_test(halves_and_whole_fields_never_overflow),
        cmocka_unit_test(checked_fields_end_exactly_at_their_range),
        cmocka_unit_test(a_branch_needs_a_whole_number_of_dwords),
        cmocka_unit_test(a_constant_may_be_negative),
        cmocka_unit_test(rel_and_rela_give_the_worked_results),
        cmocka_unit_test(a_four_byte_addend_is_zero_extended),
        cmocka_unit_test(only_an_implicit_addend_may_be_read_as_negative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
