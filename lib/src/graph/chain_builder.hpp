#pragma once

#include "graph/node.hpp"

namespace ferry::detail {

/// A stored image that steps may read besides their input.
struct side_image {
    image_view view;
    cv::Size size;
};

/// Lowers consecutive steps to a chain: a list of nodes, each of which reads the one before it.
class chain_builder {
public:
    /// Starts a chain at `window` of the input image `input`.
    chain_builder(const image_spec& input, cv::Rect window);

    /// Appends the nodes of `next`. Throws an error that names the step if it rejects its input.
    void add_step(const step& next, std::size_t step_index,
                  std::span<const side_image> side_images = {});

    /// If the image is still raw, appends the nodes that decode it.
    void finish_decoding();

    /// Makes the following steps those of input `frame_index` of a merge of `input_count` images.
    void begin_merge_input(int frame_index, int input_count);

    /// Accounts for `other`, another input of this chain's merge. Throws if its units differ.
    void unite_merge_input(const chain_builder& other);

    /// Makes nearest the default interpolation of the warps so far on mono images. Any other would
    /// blend a stereo matcher's marker for "no match" into disparities.
    void mark_as_disparities();
    [[nodiscard]] bool reads_disparities() const { return reads_disparities_; }

    /// Throws unless the format of get_output() can hold the chain's values.
    void require_storable() const;

    /// Returns the image after the last node.
    [[nodiscard]] const image_spec& get_output() const { return current_; }
    /// Returns true if begin_merge_input() has been called, and no merge step has followed.
    [[nodiscard]] bool is_before_merge() const { return merge_input_count_ > 0; }
    /// Returns the nodes, which the caller may move out before it adds further steps.
    [[nodiscard]] std::vector<node>& get_nodes() { return nodes_; }

private:
    [[nodiscard]] image_spec get_step_input() const;
    /// Ends the raw part of the chain, with the white level of its depth.
    void scale_raw_codes();
    void add_stage(stage&& description, node_origin origin,
                   std::span<const side_image> side_images = {});
    void check_input_count(const stage& description);
    void track_signed_values(const stage& description, const std::string& step_name);
    void adapt_to_layout(node& next);

    image_spec current_;
    std::vector<node> nodes_;
    /// Set while the values are a sensor's codes, which nodes treat as a mono image.
    std::optional<format> raw_format_;
    cv::Rect uncropped_area_;
    std::optional<std::string> signed_step_name_;  // The step whose negative values are unmapped.
    std::optional<std::string> reduction_name_;    // The step that has ended the chain.
    /// The units in a metre and in a pixel of the image that has reached the merge.
    std::pair<double, std::optional<double>> merge_units_;
    bool reads_disparities_ = false;
    int merge_input_count_ = 0;
    bool has_merged_ = false;
    bool awaits_table_reader_ = false;
};

/// Returns the format in which nodes receive an input of `stored` format.
[[nodiscard]] format get_working_format(const format& stored);

}  // namespace ferry::detail
