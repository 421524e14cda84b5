#include "graph/yuv_planes.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include <opencv2/core.hpp>

#include "graph/yuv_encoding.hpp"

namespace ferry::detail {
namespace {

/// Returns the format in which a kernel addresses the luma or chroma of `yuv_format`.
format get_plane_format(const format& yuv_format, plane_group planes) {
    if (yuv_format.get_plane_count() == 1) {
        return {planes == plane_group::luma ? layout::pair : layout::bgra, yuv_format.depth};
    }
    return planes == plane_group::luma
               ? format{layout::mono, yuv_format.depth}
               : format{layout::pair, yuv_format.depth, yuv_format.get_plane_count() == 3};
}

/// Returns the code that moves Y, or U and V, to the first channels. It is empty if they are there.
std::string_view get_channel_selection(layout order, plane_group planes) {
    const bool is_luma = planes == plane_group::luma;
    switch (order) {
    case layout::nv21: return is_luma ? "" : "const real u = c[1]; c[1] = c[0]; c[0] = u;";
    case layout::yuyv: return is_luma ? "// Y is first." : "c[0] = c[1]; c[1] = c[3];";
    case layout::uyvy: return is_luma ? "c[0] = c[1];" : "c[1] = c[2];";
    default: return "";
    }
}

cv::Point2d transform_point(const cv::Matx33d& matrix, cv::Point2d position) {
    const cv::Vec3d result = matrix * cv::Vec3d{position.x, position.y, 1};
    return {result[0], result[1]};
}

/// Makes `warp` apply the affine `matrix` to each position that it computes, which then lies in an
/// input of `input_size`.
void append_matrix(node& warp, const cv::Matx33d& matrix, cv::Size input_size) {
    warp.body.epilogue = R"(const float* k = ferry_chroma_map;
    p = (position){x, y};
    x = k[0] * p.x + (k[1] * p.y + k[2]);
    y = k[3] * p.x + (k[4] * p.y + k[5]);)";
    const cv::Matx33f floats = matrix;
    warp.parameters.push_back({"ferry_chroma_map", {floats.val, floats.val + 6}});
    warp.input_size = input_size;
    if (warp.to_input) {
        warp.to_input = [matrix, inner = warp.to_input](cv::Point2d position) {
            return transform_point(matrix, inner(position));
        };
    }
}

node make_matrix_warp(const format& samples, const cv::Matx33d& matrix, cv::Size input_size,
                      cv::Size output_size) {
    node warp{{.operation = resample_node{border::replicate, stage::shape::affine, true},
               .input_format = samples,
               .output_format = samples,
               .traits = {.keeps_range = true}},
              {.size = output_size, .to_input = std::identity{}}};
    append_matrix(warp, matrix, input_size);
    return warp;
}

/// Returns the matrix of affine `warps`, from the last one's output to the first one's input.
cv::Matx33d multiply_warps(std::span<const node> warps) {
    cv::Matx33d product = cv::Matx33d::eye();
    for (const node& warp : warps) {
        const cv::Point2d origin = warp.to_input({0, 0});
        const cv::Point2d across = warp.to_input({1, 0}) - origin;
        const cv::Point2d down = warp.to_input({0, 1}) - origin;
        product =
            product * cv::Matx33d{across.x, down.x, origin.x, across.y, down.y, origin.y, 0, 0, 1};
    }
    return product;
}

/// Builds the luma chain or the chroma chain of a resampling.
class plane_chain_builder {
public:
    plane_chain_builder(const yuv_resampling& whole, plane_group planes)
        : whole_{whole},
          source_{whole.source.pixels},
          target_{whole.target.pixels},
          planes_{planes},
          samples_{planes == plane_group::luma ? layout::mono : layout::pair, source_.depth},
          source_encoding_{source_},
          nodes_{whole.warps.begin(), whole.warps.end()},
          window_{whole.window},
          size_{whole.size} {}

    [[nodiscard]] std::vector<node> build() && {
        for (node& warp : nodes_) {
            warp.input_format = warp.output_format = samples_;
            warp.fill = encode_fill(warp.fill);
        }
        if (planes_ == plane_group::chroma) {
            map_chroma_positions();
        }
        const format stored = get_plane_format(source_, planes_);
        if (const auto code = get_channel_selection(source_.order, planes_); !code.empty()) {
            nodes_.insert(nodes_.begin(),
                          make_yuv_map(stored, samples_, window_.size(), std::string{code}));
        }
        nodes_.insert(nodes_.begin(),
                      {{.operation = input_node{{whole_.source.image, stored, planes_}},
                        .output_format = stored},
                       {.size = window_.size(), .window = window_}});
        const format encoded = get_plane_format(target_, planes_);
        append_target_encoding(encoded);
        nodes_.push_back(
            {{.operation = output_node{{whole_.target.image, encoded, planes_}}}, {.size = size_}});
        return std::move(nodes_);
    }

private:
    [[nodiscard]] std::array<float, 4> encode_fill(const std::array<float, 4>& bgr) const {
        const double white = whole_.fill_white;
        const auto clamp = [&](int index) { return std::clamp<double>(bgr[index], 0, white); };
        const cv::Vec3f yuv = source_encoding_.get_matrix_from_bgr(white) *
                              cv::Vec4d{clamp(0), clamp(1), clamp(2), 1};
        return planes_ == plane_group::luma ? std::array<float, 4>{yuv[0], 0, 0, 0}
                                            : std::array<float, 4>{yuv[1], yuv[2], 0, 0};
    }

    [[nodiscard]] bool moves_whole_pixels() const {
        return std::ranges::all_of(whole_.warps, [](const node& warp) {
            return get_resampling(warp).map == stage::shape::integer_aligned && warp.to_input;
        });
    }

    /// A flip takes chroma off an asymmetric siting, and off its grid if the side is odd. Returns
    /// true if the samples are moved unchanged all the same, which is lossless, and displaces
    /// chroma by one pixel at most.
    [[nodiscard]] bool moves_samples() const {
        return moves_whole_pixels() &&
               source_.get_size_alignment() == target_.get_size_alignment() &&
               source_.siting == target_.siting;
    }

    /// Maps a position in the chroma plane of `yuv_format` to one in a region that starts at
    /// `corner` in the first block.
    [[nodiscard]] cv::Matx33d get_chroma_matrix(const format& yuv_format,
                                                cv::Point2d corner = {}) const {
        const cv::Size2d block = yuv_format.get_size_alignment();
        const cv::Point2d origin =
            get_chroma_origin(moves_samples() ? yuv_format.with(chroma_siting::center)
                                              : yuv_format) -
            corner;
        return {block.width, 0, origin.x, 0, block.height, origin.y, 0, 0, 1};
    }

    /// Surrounds the warps, which work in the image's coordinates, by maps from the target's chroma
    /// plane and to the source's.
    void map_chroma_positions() {
        const cv::Size block = source_.get_size_alignment();
        const cv::Rect window = whole_.window;
        window_ = {cv::Point{window.x / block.width, window.y / block.height},
                   cv::Point{source_.plane_size(1, cv::Size{window.br()})}};
        size_ = target_.plane_size(1, whole_.size);
        const cv::Size plane_size = window_.size();
        const cv::Matx33d to_source =
            get_chroma_matrix(source_, cv::Point{window.x % block.width, window.y % block.height})
                .inv();
        const cv::Matx33d from_target = get_chroma_matrix(target_);

        if (moves_whole_pixels()) {
            replace_warps(to_source * multiply_warps(nodes_) * from_target);
            return;
        }
        const resample_node sampling = get_resampling(nodes_.front());
        if (get_resampling(nodes_.front()).map == stage::shape::smooth) {
            // A CPU has a fast path for a curved warp only while that is the first.
            append_matrix(nodes_.front(), to_source, plane_size);
        } else {
            nodes_.insert(nodes_.begin(),
                          make_matrix_warp(samples_, to_source, plane_size, window.size()));
        }
        nodes_.push_back(make_matrix_warp(samples_, from_target, whole_.size, size_));
        for (node& warp : nodes_) {
            std::get<resample_node>(warp.operation).method = sampling.method;
            std::get<resample_node>(warp.operation).is_antialiased = sampling.is_antialiased;
            warp.continues_composition = &warp != &nodes_.back();
        }
    }

    /// Replaces warps that move whole pixels by one with `matrix`.
    void replace_warps(cv::Matx33d matrix) {
        for (int axis = 0; axis < 2; ++axis) {
            if (moves_samples() && matrix(axis, 0) + matrix(axis, 1) == -1) {
                matrix(axis, 2) = std::ceil(matrix(axis, 2));
            }
        }
        node warp = make_matrix_warp(samples_, matrix, window_.size(), size_);
        auto& resampling = std::get<resample_node>(warp.operation);
        resampling.keeps_axes = std::ranges::all_of(
            whole_.warps, [](const node& original) { return get_resampling(original).keeps_axes; });
        resampling.method = get_chroma_interpolation();
        if (!nodes_.empty()) {
            warp.origin = nodes_.back().origin;
        }
        nodes_ = {std::move(warp)};
    }

    [[nodiscard]] interpolation get_chroma_interpolation() const {
        const int source_area = source_.get_size_alignment().area();
        const int target_area = target_.get_size_alignment().area();
        if (target_area > source_area) {
            return interpolation::area;
        }
        const bool replicates =
            target_area < source_area && source_.siting == chroma_siting::replicated;
        return replicates ? interpolation::nearest : interpolation::linear;
    }

    void append_target_encoding(const format& encoded) {
        const yuv_encoding& from = source_encoding_;
        const yuv_encoding to{target_};
        const bool is_luma = planes_ == plane_group::luma;
        const double gain =
            is_luma ? to.luma_span / from.luma_span : to.chroma_span / from.chroma_span;
        const double offset = is_luma ? to.luma_zero - gain * from.luma_zero
                                      : to.chroma_zero - gain * from.chroma_zero;
        std::string code{get_channel_selection(target_.order, planes_)};
        const bool changes_codes = gain != 1 || offset != 0 || target_.bits != 0;
        if (changes_codes) {
            code +=
                std::format(R"(
    EACH_CHANNEL(i, channels) {{
        c[i] = vround(vclamp(c[i] * {:.9e}f + {:.9e}f, 0.0f, {:.1f}f)) * {:.1f}f;
    }})",
                            gain / to.code_step, offset / to.code_step, to.max_code, to.code_step);
        }
        if (!code.empty()) {
            nodes_.push_back(make_yuv_map(samples_, encoded, size_, std::move(code)));
        }
    }

    const yuv_resampling& whole_;
    const format& source_;
    const format& target_;
    plane_group planes_;
    format samples_;
    yuv_encoding source_encoding_;
    std::vector<node> nodes_;
    cv::Rect window_;
    cv::Size size_;
};

}  // namespace

node make_yuv_map(const format& input, const format& output, cv::Size size, std::string code) {
    return {{.operation = map_node{},
             .input_format = input,
             .output_format = output,
             .body = {std::move(code)},
             .traits = {.keeps_range = true}},
            {.input_size = size, .size = size}};
}

std::vector<node> make_plane_chain(const yuv_resampling& resampling, plane_group planes) {
    return plane_chain_builder{resampling, planes}.build();
}

}  // namespace ferry::detail
