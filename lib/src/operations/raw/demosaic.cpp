// demosaic(). In each row of a mosaic, green alternates with the "row color", and the "third color"
// lies only in the adjacent rows.

#include <format>

#include <ferry/raw.hpp>

#include "graph/raw_decoding.hpp"
#include "memory/white_level.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

constexpr std::string_view malvar_code = R"(
    const real center = TAP(0, 0).c[0];
    const real near_x = TAP(-1, 0).c[0] + TAP(1, 0).c[0], near_y = TAP(0, -1).c[0] + TAP(0, 1).c[0];
    const real far_x = TAP(-2, 0).c[0] + TAP(2, 0).c[0], far_y = TAP(0, -2).c[0] + TAP(0, 2).c[0];
    const real diagonal = TAP(-1, -1).c[0] + TAP(1, -1).c[0] + (TAP(-1, 1).c[0] + TAP(1, 1).c[0]);
    const real common = 0.625f * center - 0.125f * diagonal;
    const real horizontal = common + 0.5f * near_x - 0.125f * far_x + 0.0625f * far_y;
    const real vertical = common + 0.5f * near_y - 0.125f * far_y + 0.0625f * far_x;
    const real opposite = 0.75f * center + 0.25f * diagonal - 0.1875f * (far_x + far_y);
    const real row_color = is_green ? horizontal : center;
    const real third_color = is_green ? vertical : opposite;
    c[0] = is_red_row ? third_color : row_color;
    c[1] = is_green ? center : 0.5f * center + 0.25f * (near_x + near_y) - 0.125f * (far_x + far_y);
    c[2] = is_red_row ? row_color : third_color;)";

// Gives the sample, and its differences from the horizontal and the vertical estimate of green.
constexpr std::string_view menon_estimates = R"(
    c[0] = TAP(0, 0).c[0];
    UNROLLED for (int dy = 0; dy < 2; ++dy) {
        const int dx = 1 - dy;
        const real difference = 0.5f * (c[0] - TAP(-dx, -dy).c[0] - TAP(dx, dy).c[0]) +
                                0.25f * (TAP(-2 * dx, -2 * dy).c[0] + TAP(2 * dx, 2 * dy).c[0]);
        c[1 + dy] = is_green ? 0.0f : difference;
    })";

// Selects the direction along which those differences vary less. From here on the channels are
// green, the row color minus green, the third color minus green, and 1 if that direction is x.
constexpr std::string_view menon_decision = R"(
    real variation[2];
    UNROLLED for (int dy = 0; dy < 2; ++dy) {
        const int dx = 1 - dy;
#define DIFFERENCE(along, across) TAP((along) * dx + (across) * dy, (along) * dy + (across) * dx).c[1 + dy]
        variation[dy] = 0.0f;
        UNROLLED for (int across = -2; across <= 2; across += 2) {
            const real middle = DIFFERENCE(0, across);
            variation[dy] += (across == 0 ? 3.0f : 1.0f) * (vabs(DIFFERENCE(-2, across) - middle) +
                                                            vabs(DIFFERENCE(2, across) - middle));
        }
        variation[dy] += vabs(DIFFERENCE(-1, -1) - DIFFERENCE(1, -1)) +
                         vabs(DIFFERENCE(-1, 1) - DIFFERENCE(1, 1));
#undef DIFFERENCE
    }
    const mask is_horizontal = variation[1] >= variation[0];
    c[1] = is_horizontal ? TAP(0, 0).c[1] : TAP(0, 0).c[2];
    c[0] = TAP(0, 0).c[0] - c[1];
    c[3] = is_horizontal ? (real)(1.0f) : 0.0f;)";

// Interpolates both differences at the green sites. The row color of an adjacent row is the third.
constexpr std::string_view menon_green_sites = R"(
    p = TAP(0, 0);
    c[1] = is_green ? average(TAP(-1, 0).c[1], TAP(1, 0).c[1]) : c[1];
    c[2] = is_green ? average(TAP(0, -1).c[1], TAP(0, 1).c[1]) : c[2];)";

// At the other sites, interpolates the third color along the selected direction, and then refines
// green from the mean of three differences. The row color and the third color keep their values.
constexpr std::string_view menon_refined_green = R"(
    p = TAP(0, 0);
    const mask is_horizontal = c[3] > 0.0f;
    const real row_sum = is_horizontal ? TAP(-1, 0).c[1] + TAP(1, 0).c[1] : TAP(0, -1).c[2] + TAP(0, 1).c[2];
    const real third_sum = is_horizontal ? TAP(-1, 0).c[2] + TAP(1, 0).c[2] : TAP(0, -1).c[1] + TAP(0, 1).c[1];
    const real refined = (row_sum + c[1]) * (1.0f / 3);
    c[0] = is_green ? c[0] : c[0] + c[1] - refined;
    c[2] = is_green ? c[2] : refined + 0.5f * (third_sum - row_sum);
    c[1] = is_green ? c[1] : refined;)";

// Refines the third color at the other sites, from three differences to the row color.
constexpr std::string_view menon_result = R"(
    const pixel center = TAP(0, 0);
    const real neighbors =
        center.c[3] > 0.0f ? TAP(-1, 0).c[2] - TAP(-1, 0).c[1] + TAP(1, 0).c[2] - TAP(1, 0).c[1]
                           : TAP(0, -1).c[1] - TAP(0, -1).c[2] + TAP(0, 1).c[1] - TAP(0, 1).c[2];
    const real row_color = center.c[0] + center.c[1];
    const real third_color = is_green ? center.c[0] + center.c[2]
                                      : row_color + (neighbors + center.c[2] - center.c[1]) * (1.0f / 3);
    c[0] = is_red_row ? third_color : row_color;
    c[1] = center.c[0];
    c[2] = is_red_row ? row_color : third_color;)";

std::vector<stage> make_demosaic_stages(const image_spec& mosaic, demosaic_method method) {
    if (!mosaic.format.is_bayer()) {
        detail::fail(
            "the input must be a Bayer mosaic; only black_level, lens_shading and white_balance "
            "may precede this step");
    }
    if (method == demosaic_method::bilinear) {
        return {detail::make_bilinear_demosaic_stage(mosaic)};
    }
    const auto make_stencil = std::bind_front(detail::make_mosaic_stencil, mosaic);
    const format colors{layout::bgr, mosaic.format.depth};
    std::vector<stage> stages{make_stencil(colors, 2, malvar_code)};
    if (method == demosaic_method::menon) {
        stages = {make_stencil(format::bgr32f, 2, menon_estimates),
                  make_stencil(format::bgra32f, 2, menon_decision),
                  make_stencil(format::bgra32f, 1, menon_green_sites),
                  make_stencil(format::bgra32f, 1, menon_refined_green),
                  make_stencil(format::bgra32f, 1, menon_green_sites),
                  make_stencil(colors, 1, menon_result)};
    }
    if (const double white = detail::get_white_level(mosaic.format); white > 1) {
        stages.back().code +=
            std::format("\n    EACH_CHANNEL(i, 3) c[i] = vclamp(c[i], 0.0f, {:.1f}f);", white);
        stages.back().saturates = true;
    }
    return stages;
}

}  // namespace

step demosaic(demosaic_method method) {
    return {
        .name = "demosaic",
        .fit = [method](const image_spec& input) { return make_demosaic_stages(input, method); },
        .takes_raw_input = true};
}

}  // namespace ferry
