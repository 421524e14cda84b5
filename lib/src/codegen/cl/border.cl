// The extrapolation beyond the edges of an image.

enum { border_constant, border_replicate, border_reflect, border_reflect_101 };

// Mirrors `coordinate` into an axis of `size` pixels. The other border modes leave it unchanged.
INLINE real mirror_coordinate(real coordinate, float size, int border) {
    if (border != border_reflect && border != border_reflect_101) {
        return coordinate;
    }
    const float axis = border == border_reflect ? -0.5f : 0.0f;
    const float period = border == border_reflect ? 2 * size : size > 1 ? 2 * size - 2 : 1;
    const real from_axis = vclamp(coordinate, -0x1p21f, 0x1p21f) - axis;
    return vabs(from_axis - period * vround(from_axis / period)) + axis;
}

// Returns the index that `border` shows at `index`, or for a constant border the nearest one.
INLINE int extrapolate_index(int index, int size, int border) {
    const int gap = border == border_reflect;
    while (border >= border_reflect && size > 1 && (uint)index >= (uint)size) {
        index = index < 0 ? -index - gap : 2 * (size - 1) + gap - index;
    }
    return index < 0 ? 0 : index < size ? index : size - 1;
}

// Returns true if a lane may be NaN, or lie before an image's first pixels, or on or past its last.
// As unsigned bits, non-negative floats keep their order, and all other floats are greater.
INLINE bool is_out_of_bounds(position p, const float* size) {
    return any_lane(REINTERPRET(uint, p.x) >= as_uint(size[0] - 1) |
                    REINTERPRET(uint, p.y) >= as_uint(size[1] - 1));
}

// Moves `p` to within `margin` of an image of `size`, as `border` defines. Returns the weight of
// the image at `p`; the fill has the remaining weight.
INLINE real apply_border(position* p, const float* size, float margin, int border,
                         bool has_hard_edge) {
    const position original = *p;
    p->x = vclamp(original.x, -margin, size[0] - 1 + margin);
    p->y = vclamp(original.y, -margin, size[1] - 1 + margin);
    if (border == border_constant) {
        const real dx = original.x - p->x, dy = original.y - p->y;
        if (has_hard_edge) {
            const mask is_inside = dx >= -0.5f && dx < 0.5f && dy >= -0.5f && dy < 0.5f;
            return is_inside ? (real)(1.0f) : 0.0f;
        }
        return vmax(1.0f - vabs(dx), (real)(0.0f)) * vmax(1.0f - vabs(dy), (real)(0.0f));
    }
    const real x =
        vclamp(mirror_coordinate(original.x, size[0], border), -margin, size[0] - 1 + margin);
    const real y =
        vclamp(mirror_coordinate(original.y, size[1], border), -margin, size[1] - 1 + margin);
    // Within the margin, mirroring would change only the rounding.
    p->x = p->x != original.x ? x : p->x;
    p->y = p->y != original.y ? y : p->y;
    return original.x == original.x && original.y == original.y ? (real)(1.0f) : 0.0f;
}

// Gives `p` the weight `coverage`, and `fill` the remaining weight.
INLINE pixel blend_border(pixel p, real coverage, const float* fill, int channel_count) {
    EACH_CHANNEL(i, channel_count) {
        // A value without weight may be infinite or NaN, and must not be multiplied.
        const real blended = coverage > 0.0f ? lerp((real)(fill[i]), p.c[i], coverage) : fill[i];
        p.c[i] = coverage < 1.0f ? blended : p.c[i];
    }
    return p;
}

// How the positions of a vector have met the border of each warp.
typedef struct {
    real coverage[WARP_COUNT];
    bool is_at_border[WARP_COUNT];
    bool is_visible;
    position sampled_at;  // In the last warp's input.
} border_state;

INLINE bool is_at_any_border(const border_state* borders) {
    bool result = false;
    UNROLLED for (int warp = 0; warp < WARP_COUNT; ++warp) {
        result |= borders->is_at_border[warp];
    }
    return result;
}
