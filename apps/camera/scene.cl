// A ray tracer for a fixed scene: spheres in a colonnade on a checkered floor, with y up. The many
// straight edges make the lens distortion visible.

#define MAX_DISTANCE 1e6f
#define SUN_DIRECTION ((float3)(-0.60f, 0.64f, 0.48f))
#define SUNLIGHT ((float3)(1.00f, 0.90f, 0.74f))
#define SKYLIGHT ((float3)(0.20f, 0.25f, 0.36f))
#define STONE_COLOR ((float3)(0.80f, 0.68f, 0.52f))

typedef struct {
    float3 color;
    float reflectance;  // The fraction of light that is reflected at normal incidence.
} material;

typedef struct {
    float3 center;
    float radius;
    material surface;
} sphere;

typedef struct {
    float3 center;
    float3 half_extent;
} box;

enum { sphere_count = 5, box_count = 17, no_object = -2, ground = -1 };

constant sphere spheres[sphere_count] = {
    {{0.0f, 1.25f, 0.0f}, 1.0f, {{0.9f, 0.9f, 0.9f}, 0.85f}},
    {{-1.9f, 0.6f, 1.0f}, 0.6f, {{0.80f, 0.04f, 0.03f}, 0.06f}},
    {{1.9f, 0.5f, 1.3f}, 0.5f, {{0.02f, 0.22f, 0.80f}, 0.06f}},
    {{-0.5f, 0.3f, 1.6f}, 0.3f, {{0.95f, 0.58f, 0.03f}, 0.10f}},
    {{1.7f, 0.6f, -1.5f}, 0.6f, {{0.03f, 0.50f, 0.18f}, 0.06f}},
};

#define PILLAR(x, z) {{x, 2.0f, z}, {0.25f, 2.0f, 0.25f}}
#define PILLARS(x, z) PILLAR(x, z), PILLAR(-z, x), PILLAR(-x, -z), PILLAR(z, -x)

constant box boxes[box_count] = {
    {{0.0f, 0.125f, 0.0f}, {1.0f, 0.125f, 1.0f}},
    {{0.0f, 4.25f, -6.0f}, {6.4f, 0.25f, 0.4f}},
    {{0.0f, 4.25f, 6.0f}, {6.4f, 0.25f, 0.4f}},
    {{-6.0f, 4.25f, 0.0f}, {0.4f, 0.25f, 5.6f}},
    {{6.0f, 4.25f, 0.0f}, {0.4f, 0.25f, 5.6f}},
    PILLARS(6.0f, 6.0f),
    PILLARS(2.0f, 6.0f),
    PILLARS(6.0f, 2.0f),
};

// The loops over objects use only operators, because on CPU devices a built-in function is often
// not inlined.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

float dot_product(float3 a, float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

typedef struct {
    float distance;
    int object;  // A sphere's index, sphere_count plus a box's index, ground or no_object.
} hit;

hit find_nearest_hit(float3 origin, float3 direction) {
    hit nearest = {MAX_DISTANCE, no_object};
    const float3 inverse_direction = 1 / direction;
    if (direction.y < 0 && -origin.y * inverse_direction.y < MAX_DISTANCE) {
        nearest = (hit){-origin.y * inverse_direction.y, ground};
    }
    for (int index = 0; index < sphere_count; ++index) {
        const float3 to_center = spheres[index].center - origin;
        const float t_center = dot_product(to_center, direction);
        const float radius = spheres[index].radius;
        const float half_chord_squared =
            radius * radius - dot_product(to_center, to_center) + t_center * t_center;
        if (t_center > 0 && half_chord_squared > 0) {
            const float t_enter = t_center - sqrt(half_chord_squared);
            if (t_enter > 0 && t_enter < nearest.distance) {
                nearest = (hit){t_enter, index};
            }
        }
    }
    const float3 abs_inverse_direction = MAX(inverse_direction, -inverse_direction);
    for (int index = 0; index < box_count; ++index) {
        const float3 t_center = (boxes[index].center - origin) * inverse_direction;
        const float3 t_near = t_center - boxes[index].half_extent * abs_inverse_direction;
        const float3 t_far = t_center + boxes[index].half_extent * abs_inverse_direction;
        const float t_enter = MAX(t_near.x, MAX(t_near.y, t_near.z));
        const float t_exit = MIN(t_far.x, MIN(t_far.y, t_far.z));
        if (t_enter < t_exit && t_enter > 0 && t_enter < nearest.distance) {
            nearest = (hit){t_enter, sphere_count + index};
        }
    }
    return nearest;
}

float3 get_normal(int object, float3 point) {
    if (object == ground) {
        return (float3)(0, 1, 0);
    }
    if (object < sphere_count) {
        return (point - spheres[object].center) / spheres[object].radius;
    }
    const float3 offset = point - boxes[object - sphere_count].center;
    const float3 face_distance = fabs(offset) - boxes[object - sphere_count].half_extent;
    return normalize(
        sign(offset) *
        step(MAX(face_distance.x, MAX(face_distance.y, face_distance.z)), face_distance));
}

// Averages the checkerboard over a square of side `width` around `position`, to avoid aliasing.
float filter_checkerboard(float2 position, float width) {
    const float2 lower = (position - width / 2) / 2, upper = (position + width / 2) / 2;
    const float2 wave =
        2 * (fabs(lower - floor(lower) - 0.5f) - fabs(upper - floor(upper) - 0.5f)) / width;
    return 0.5f - 0.5f * wave.x * wave.y;
}

material get_material(int object, float3 point, float footprint) {
    if (object == ground) {
        const float3 dark = (float3)(0.03f, 0.04f, 0.06f), light = (float3)(0.86f, 0.82f, 0.74f);
        return (material){dark + (light - dark) * filter_checkerboard(point.xz, footprint + 0.001f),
                          0.05f};
    }
    return object < sphere_count ? spheres[object].surface : (material){STONE_COLOR, 0};
}

float pow16(float x) {
    x *= x;
    x *= x;
    x *= x;
    return x * x;
}

float3 get_sky_color(float3 direction) {
    const float3 horizon = (float3)(0.80f, 0.82f, 0.86f), zenith = (float3)(0.07f, 0.22f, 0.66f);
    const float horizon_weight = 1 - MAX(direction.y, 0);
    const float cos_sun = dot_product(direction, SUN_DIRECTION);
    const float glare = cos_sun > 0.95f ? pow16(pow16(cos_sun)) : 0;
    return zenith + (horizon - zenith) * horizon_weight * horizon_weight * horizon_weight +
           12 * glare * SUNLIGHT;
}

float3 trace_ray(float3 origin, float3 direction, float pixel_angle) {
    float3 light = 0;
    float weight = 1, path_length = 0;
    for (int bounce = 0; bounce < 3 && weight > 0.02f; ++bounce) {
        const hit nearest = find_nearest_hit(origin, direction);
        if (nearest.object == no_object) {
            return light + weight * get_sky_color(direction);
        }
        path_length += nearest.distance;
        const float3 point = origin + nearest.distance * direction;
        const float3 normal = get_normal(nearest.object, point);
        const float cos_incidence = -dot_product(normal, direction), grazing = 1 - cos_incidence;
        const material surface = get_material(
            nearest.object, point, path_length * pixel_angle / sqrt(MAX(cos_incidence, 1e-4f)));
        origin = point + 0.001f * normal;

        const float cos_sun = dot_product(normal, SUN_DIRECTION);
        const float sun = cos_sun > 0 && find_nearest_hit(origin, SUN_DIRECTION).object == no_object
                              ? cos_sun
                              : 0;
        const float3 diffuse =
            surface.color * (sun * SUNLIGHT + SKYLIGHT * (0.9f + 0.3f * normal.y));
        const float fresnel =
            surface.reflectance > 0 ? grazing * grazing * grazing * grazing / 2 : 0;
        const float reflectance = surface.reflectance + (1 - surface.reflectance) * fresnel;
        const float transmittance = 1 / (1 + nearest.distance * nearest.distance / 3000);
        light += weight * (transmittance * (1 - reflectance) * diffuse +
                           (1 - transmittance) * get_sky_color((float3)(1, 0, 0)));
        weight *= transmittance * reflectance;
        direction += 2 * cos_incidence * normal;
    }
    return light;
}

// Renders one BGR pixel per work-item. A pixel whose ray is NaN is black.
kernel void trace(global const uchar* world_rays, ulong world_rays_offset, ulong world_rays_pitch,
                  global uchar* image, ulong image_offset, ulong image_pitch, float pixel_angle) {
    const size_t x = get_global_id(0), y = get_global_id(1);
    global const float* row =
        (global const float*)(world_rays + world_rays_offset + y * world_rays_pitch);
    const float3 origin = vload3(2 * x, row), direction = vload3(2 * x + 1, row);
    const float3 light = isnan(direction.x) ? 0 : trace_ray(origin, direction, pixel_angle);
    const float3 level = 255 * sqrt(clamp(light, 0.0f, 1.0f)) + 0.5f;
    vstore3(convert_uchar3(level.zyx), x, image + image_offset + y * image_pitch);
}
