#include "codegen/conditional_directives.hpp"
#include "codegen/kernel_code.hpp"
#include "codegen/linker.hpp"
#include "compiler/compiler_fixture.hpp"

namespace ferry::test {
namespace {

std::string generate_source(pipeline steps, const detail::device_traits& device) {
    const detail::lowered_graph lowered = lower(std::move(steps));
    const detail::compiled_graph compiled = compile_graph(lowered, device);
    return generate_code(lowered, compiled.types, compiled.fused.kernels.front(),
                         compiled.schedules.front(), device, {})
        .source;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(code_generation)

BOOST_AUTO_TEST_CASE(linker_emits_used_definitions_before_their_users) {
    detail::source_module library;
    library.add_source(
        "INLINE int get_size(void) { return SIZE; }  // Not UNUSED.\n\n#define UNUSED 1\n\n#define "
        "SIZE 2\n");
    detail::source_module program{&library};
    program.add_source("kernel void run(void) { get_size(); }\n\n#define SIZE 3\n");
    BOOST_TEST(program.link(std::vector<std::string>{"run"}) ==
               "#define SIZE 3\nINLINE int get_size(void) { return SIZE; }  // Not UNUSED.\nkernel "
               "void run(void) { get_size(); }\n");
}

BOOST_AUTO_TEST_CASE(only_conditions_on_the_lane_count_are_resolved) {
    const std::string source = "#if LANES == 4\n#ifdef __clang__\na\n#endif\n#else\nb\n#endif";
    BOOST_TEST(detail::remove_inapplicable_branches(source, 4) == "#ifdef __clang__\na\n#endif\n");
    BOOST_TEST(detail::remove_inapplicable_branches(source, 8) == "b\n");
}

BOOST_AUTO_TEST_CASE(source_depends_on_structure_but_not_on_values) {
    for (const detail::device_traits& device : {cpu_traits, gpu_traits}) {
        const std::string source = generate_source({rotate(5), scale(2)}, device);
        BOOST_TEST((source == generate_source({rotate(50, {.fill = 9}), scale(3)}, device)));
        BOOST_TEST(source.contains("node1_scale"));
        BOOST_TEST(!source.contains("ferry_lens"));
    }
}

BOOST_AUTO_TEST_CASE(errors_in_each_log_format_name_the_step) {
    const detail::lowered_graph lowered = lower({scale(2), point_step("tint", "")});
    const detail::node_list nodes{
        lowered, compile_graph(lowered, cpu_traits).fused.kernels.front().branches.front()};
    for (const char* log :
         {"error: node_1:2:9: expected ';'\n", "<kernel>:5:9: error: expected ';'\n",
          "warning: node_0:1:1: unused\nnode_1:2:9: error: expected ';'\n"}) {
        BOOST_TEST(describe_step_errors(log, "a\n#line 7 \"node_1\"\n#line 1\nb\nc\n", nodes) ==
                   "step 1 (tint), line 2: expected ';'\n");
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
