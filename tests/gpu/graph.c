// Cycles, at any depth.
#include "../unit/fixture.h"
#include "random.h"

#include "amdgpu/graph.h"

enum { DEPTH = 100000 };

static Components components_of_chain(Task *task, uint32_t last_calls) {
    EdgeVec edges = {0};
    for (uint32_t i = 0; i < DEPTH; i++)
        VEC_PUSH(task, edges, (Edge){i, i + 1 < DEPTH ? i + 1 : last_calls});
    Graph graph = graph_make(task, DEPTH, &edges);
    return graph_components(task, &graph);
}

TASK_TEST(a_deep_chain_is_numbered_from_its_end) {
    Components components = components_of_chain(task, DEPTH - 1);
    assert_int_equal(components.members.node_count, DEPTH);
    for (uint32_t i = 0; i < DEPTH; i++)
        assert_int_equal(components.of[i], DEPTH - 1 - i);
}

TASK_TEST(a_deep_cycle_is_one_component) {
    Components components = components_of_chain(task, 1);
    assert_int_equal(components.members.node_count, 2);
    assert_int_equal(components.members.starts[1], DEPTH - 1);
    assert_int_equal(components.of[0], 1);
}

TASK_TEST(nodes_share_a_component_when_each_reaches_the_other) {
    enum { NODES = 24 };
    uint64_t seed = 1;
    for (size_t round = 0; round < 200; round++) {
        EdgeVec edges = {0};
        for (size_t i = 0; i < round % 50; i++)
            VEC_PUSH(task, edges, (Edge){random_below(&seed, NODES), random_below(&seed, NODES)});
        Graph graph = graph_make(task, NODES, &edges);
        const uint32_t *of = graph_components(task, &graph).of;
        const bool *reach[NODES];
        for (uint32_t i = 0; i < NODES; i++)
            reach[i] = graph_reach(task, &graph, i);
        for (size_t a = 0; a < NODES; a++) {
            for (size_t b = 0; b < NODES; b++) {
                assert_int_equal(of[a] == of[b], reach[a][b] && reach[b][a]);
                assert_true(!reach[a][b] || of[a] >= of[b]);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deep_chain_is_numbered_from_its_end),
        cmocka_unit_test(a_deep_cycle_is_one_component),
        cmocka_unit_test(nodes_share_a_component_when_each_reaches_the_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
