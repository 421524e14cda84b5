#pragma once

// Boost.Compute's sorts accept only its buffer iterators, and misplace elements above 2^24.

#include <cstddef>
#include <type_traits>

#include <boost/compute/container/vector.hpp>
#include <boost/compute/functional/operator.hpp>

#include <ferry/detail/chunk_iterator.hpp>
#include <ferry/detail/work_group.hpp>

namespace ferry::detail {

/// Writes the test of whether the variable `b` goes before `a`. `less` and `greater` put NaN last,
/// since merging by an order that is not total would lose elements.
template <class Value, class Compare>
void write_b_precedes_a(meta_kernel& code, const Compare& compare) {
    code << "((" << compare(code.var<Value>("b_"), code.var<Value>("a_")) << ')';
    if (std::is_floating_point_v<Value> && (std::is_same_v<Compare, compute::less<Value>> ||
                                            std::is_same_v<Compare, compute::greater<Value>>)) {
        code << " || (a_ != a_ && b_ == b_)";
    }
    code << ')';
}

/// Returns a kernel that merges each pair of sorted runs of `source` into one run of `target`. A
/// work-item writes `elements_per_item` elements, and finds its start in both runs by binary
/// search.
template <class From, class To, class Compare>
[[nodiscard]] compute::kernel make_merge_kernel(const From& source, const To& target,
                                                const Compare& compare, cl_uint count,
                                                cl_uint elements_per_item,
                                                const compute::context& context) {
    using value = typename From::value_type;
    meta_kernel code{"merge_runs"};
    code.add_arg<cl_uint>("run_length_");
    code.add_set_arg("count_", count);
    code.add_set_arg("per_item_", elements_per_item);
    const auto make_index = [&](const char* index) { return code.expr<cl_uint>(index); };
    // clang-format off
    code << "uint index_ = get_global_id(0) * per_item_;\n"
            "const uint end_ = index_ + per_item_ < count_ ? index_ + per_item_ : count_;\n"
            "while (index_ < end_) {\n"
            "    const uint start_ = index_ & ~(2 * run_length_ - 1);\n"
            "    const uint middle_ = start_ + run_length_ < count_ ? start_ + run_length_ : count_;\n"
            "    const uint stop_ = middle_ + run_length_ < count_ ? middle_ + run_length_ : count_;\n"
            "    uint i_ = index_ - start_ > stop_ - middle_ ? index_ - (stop_ - middle_) : start_;\n"
            "    " << code.decl<value>("a_, b_") << ";\n"
            "    for (uint high_ = index_ < middle_ ? index_ : middle_; i_ < high_;) {\n"
            "        const uint probe_ = (i_ + high_) / 2;\n"
            "        a_ = " << source[make_index("probe_")] << ";\n"
            "        b_ = " << source[make_index("middle_ + index_ - probe_ - 1")] << ";\n"
            "        if ";
    write_b_precedes_a<value>(code, compare);
    code << " high_ = probe_; else i_ = probe_ + 1;\n"
            "    }\n"
            "    for (uint j_ = middle_ + index_ - i_; index_ < end_ && index_ < stop_; ++index_) {\n"
            "        a_ = " << source[make_index("i_ < middle_ ? i_ : j_")] << ";\n"
            "        b_ = " << source[make_index("j_ < stop_ ? j_ : i_")] << ";\n"
            "        const bool takes_b_ = i_ == middle_ || (j_ < stop_ && ";
    write_b_precedes_a<value>(code, compare);
    code << ");\n"
            "        " << target[make_index("index_")] << " = takes_b_ ? b_ : a_;\n"
            "        i_ += !takes_b_;\n"
            "        j_ += takes_b_;\n"
            "    }\n"
            "}\n";
    // clang-format on
    return code.compile(context);
}

/// Enqueues a stable sort of `count` < 2^31 elements. It allocates `count` elements of scratch.
template <class Iterator, class Compare>
void merge_sort(const Iterator& first, cl_uint count, const Compare& compare,
                compute::command_queue& queue) {
    const bool is_cpu = (queue.get_device().type() & compute::device::cpu) != 0;
    const cl_uint elements_per_item = is_cpu ? 1024 : 8;

    const compute::context context = queue.get_context();
    const compute::vector<typename Iterator::value_type> scratch(count, context);
    const chunk_iterator range{first, 0};
    compute::kernel merge_to_scratch =
        make_merge_kernel(range, scratch.begin(), compare, count, elements_per_item, context);
    compute::kernel merge_from_scratch =
        make_merge_kernel(scratch.begin(), range, compare, count, elements_per_item, context);
    const compute::device device = queue.get_device();
    const std::size_t group_size =
        clamp_work_group_size(clamp_work_group_size({is_cpu ? 1 : 64, 1}, merge_to_scratch, device),
                              merge_from_scratch, device)
            .width;
    const std::size_t item_count = (count + elements_per_item * group_size - 1) /
                                   (elements_per_item * group_size) * group_size;
    for (cl_ulong run_length = 1; run_length < count; run_length *= 4) {
        merge_to_scratch.set_arg(0, static_cast<cl_uint>(run_length));
        queue.enqueue_1d_range_kernel(merge_to_scratch, 0, item_count, group_size);
        merge_from_scratch.set_arg(
            0, static_cast<cl_uint>(2 * run_length));  // Copies if already sorted.
        queue.enqueue_1d_range_kernel(merge_from_scratch, 0, item_count, group_size);
    }
}

}  // namespace ferry::detail
