#pragma once

#include "steps/random_parameters.hpp"

namespace ferry::test {

/// Appends valid random steps to reference pipelines. `seed` determines the structure, and so the
/// kernels; `random` supplies the sizes and values.
class step_generator {
public:
    step_generator(int seed, random_parameters& random)
        : structure_random_(seed * 104729 + 3), random_{random} {}

    /// Returns one of `choices`, as determined by the seed.
    template <class T>
    T select_random(std::initializer_list<T> choices) {
        return std::data(choices)[select_index(choices.size())];
    }

    /// Returns an index below `count`, as determined by the seed.
    [[nodiscard]] std::size_t select_index(std::size_t count) { return structure_random_(count); }

    /// Returns an empty pipeline on a noise image of a random format and size.
    [[nodiscard]] reference_pipeline make_input() {
        const format input =
            select_random({format::mono8, format::bgr8, format::rgba8, format::nv12, format::i420,
                           format::uyvy, format::bayer_gbrg8, format::rgb16, format::bgr32f});
        return random_.make_reference(input, random_.make_size());
    }

    /// Selects the interpolation of all later warps, since composed warps must agree on it.
    void select_interpolation() {
        method_ =
            select_random({interpolation::linear, interpolation::linear, interpolation::nearest});
    }

    /// Appends `min_count` to `max_count` steps of any kind.
    void add_steps(reference_pipeline& reference, int min_count, int max_count) {
        for (int remaining_count = structure_random_.uniform(min_count, max_count + 1);
             remaining_count > 0; --remaining_count) {
            if (const unsigned step_kind = structure_random_(8); step_kind < 4) {
                add_warp(reference);
            } else if (step_kind < 7) {
                add_point_step(reference);
            } else {
                add_stencil(reference);
            }
        }
    }

    void add_warp(reference_pipeline& reference) {
        const sampling options{method_, all_borders[structure_random_(4)],
                               random_.make_color(reference)};
        const cv::Size size = random_.make_size();
        switch (structure_random_(9)) {
        case 0:
            reference.undistort(random_.make_camera(reference.get_output_size()), options);
            break;
        case 1: reference.resize(size, options); break;
        case 2: reference.letterbox(size, options.fill, method_); break;
        case 3: reference.crop(random_.make_region(reference.get_output_size())); break;
        case 4: reference.flip(select_random({flip_axis::horizontal, flip_axis::vertical})); break;
        case 5:
            reference.rotate(select_random({270.0, random_.make_uniform(1, 89)}), options);
            break;
        case 6:
            reference.affine(random_.make_affine(reference.get_output_size(), size), size, options);
            break;
        case 7:
            reference.perspective(random_.make_homography(reference.get_output_size(), size), size,
                                  options);
            break;
        default: reference.remap(random_.make_map(reference.get_output_size()), options); break;
        }
    }

    void add_point_step(reference_pipeline& reference) {
        switch (structure_random_(6)) {
        case 0:
            reference.scale(random_.make_uniform(0.5, 1.2), random_.make_color(reference) * 0.1);
            break;
        case 1: reference.gamma(random_.make_uniform(0.5, 2)); break;
        case 2: reference.threshold(random_.make_color(reference)); break;
        case 3:
            reference.lookup(
                random_.make_table({layout::mono, reference.get_output_format().depth}, 5));
            break;
        default:
            reference.convert(
                select_random({format::mono8, format::rgb8, format::bgra8, format::bgr16,
                               format::rgb32f.as_planar(), format::mono16f}));
        }
    }

    void add_stencil(reference_pipeline& reference) {
        add_stencil(reference, all_borders[structure_random_(4)]);
    }

    void add_stencil(reference_pipeline& reference, border border_mode) {
        const sampling options{.border = border_mode, .fill = random_.make_color(reference)};
        switch (structure_random_(5)) {
        case 0: reference.gaussian(select_random({0.3, 1.1}), options); break;
        case 1: reference.box(3, options); break;
        case 2: reference.sobel(gradient::magnitude, options); break;
        case 3: reference.dilate(3, options); break;
        default: reference.median(3, options); break;
        }
    }

private:
    cv::RNG structure_random_;
    random_parameters& random_;
    interpolation method_ = interpolation::linear;
};

}  // namespace ferry::test
