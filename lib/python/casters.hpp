#pragma once

// The conversions between Python and small values: tuples, matrices and enumerations.

#include <algorithm>
#include <array>
#include <variant>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <ferry/calibration.hpp>
#include <ferry/depth.hpp>
#include <ferry/raw.hpp>
#include <ferry/stencils.hpp>
#include <ferry/stream.hpp>
#include <ferry/warps.hpp>

namespace nanobind::detail {

/// Converts a sequence of `Count` numbers to the OpenCV type that is constructed from them, and
/// back to a tuple.
template <class Type, class Element, std::size_t Count>
struct tuple_caster {
    using elements = std::array<Element, Count>;
    using element_tuple = decltype(std::tuple_cat(elements{}));
    NB_TYPE_CASTER(Type, make_caster<element_tuple>::Name)

    bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
        elements values;
        if (!nanobind::try_cast(source, values)) {
            return false;
        }
        value = std::make_from_tuple<Type>(values);
        return true;
    }

    static handle from_cpp(const Type& source, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
        static_assert(sizeof(Type) == sizeof(elements));
        const auto* const first = reinterpret_cast<const Element*>(&source);
        elements values;
        std::copy_n(first, Count, values.begin());
        return cast(std::tuple_cat(values)).release();
    }
};

/// Converts between an enumeration and strings. `Names` is the list of `typing.Literal`, in the
/// order of the enumerators.
template <class Enum, descr Names>
struct literal_caster {
    NB_TYPE_CASTER(Enum, const_name("typing.Literal[") + Names + const_name("]"))

    static std::vector<std::string_view> get_names() {
        std::vector<std::string_view> names;
        for (std::string_view list = Names.text; list.contains('"');) {
            list.remove_prefix(list.find('"') + 1);
            list.remove_prefix(names.emplace_back(list.substr(0, list.find('"'))).size() + 1);
        }
        return names;
    }

    bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
        static const std::vector<std::string_view> names = get_names();
        std::string_view name;
        const auto match = try_cast(source, name) ? std::ranges::find(names, name) : names.end();
        value = static_cast<Enum>(match == names.end() ? 0 : match - names.begin());
        return match != names.end();
    }

    static handle from_cpp(Enum source, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
        return cast(get_names().at(static_cast<std::size_t>(source))).release();
    }
};

template <>
struct type_caster<cv::Size> : tuple_caster<cv::Size, int, 2> {};
template <>
struct type_caster<cv::Point> : tuple_caster<cv::Point, int, 2> {};
template <>
struct type_caster<cv::Point2d> : tuple_caster<cv::Point2d, double, 2> {};
template <>
struct type_caster<cv::Vec3d> : tuple_caster<cv::Vec3d, double, 3> {};
template <>
struct type_caster<cv::Rect> : tuple_caster<cv::Rect, int, 4> {};
template <>
struct type_caster<cv::Rect2d> : tuple_caster<cv::Rect2d, double, 4> {};

/// Converts an array or nested sequences to a matrix, and that to a NumPy array.
template <int Rows, int Columns>
struct type_caster<cv::Matx<double, Rows, Columns>> {
    using matrix = cv::Matx<double, Rows, Columns>;
    NB_TYPE_CASTER(matrix, io_name("numpy.typing.ArrayLike", "numpy.typing.NDArray[numpy.float64]"))

    bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
        std::array<std::array<double, Columns>, Rows> rows;
        if (!try_cast(source, rows)) {
            return false;
        }
        for (int row = 0; row < Rows; ++row) {
            std::ranges::copy(rows[row], &value(row, 0));
        }
        return true;
    }

    static handle from_cpp(matrix source, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
        return ndarray<numpy, double>{source.val, {Rows, Columns}}.cast(rv_policy::copy).release();
    }
};

#define FERRY_LITERAL_CASTER(type, names) \
    template <>                           \
    struct type_caster<type> : literal_caster<type, const_name(names)> {}

FERRY_LITERAL_CASTER(ferry::interpolation, R"("nearest", "linear", "cubic", "area", "lanczos")");
FERRY_LITERAL_CASTER(ferry::demosaic_method, R"("bilinear", "malvar", "menon")");
FERRY_LITERAL_CASTER(ferry::calibration_format, R"("ros", "opencv")");
FERRY_LITERAL_CASTER(ferry::border, R"("constant", "replicate", "reflect", "reflect_101")");
FERRY_LITERAL_CASTER(ferry::flip_axis, R"("horizontal", "vertical")");
FERRY_LITERAL_CASTER(ferry::gradient, R"("magnitude", "x", "y")");
FERRY_LITERAL_CASTER(ferry::axes, R"("opencv", "opengl")");
FERRY_LITERAL_CASTER(ferry::depth_measure, R"("z", "range")");
FERRY_LITERAL_CASTER(ferry::stage::kind, R"("point", "warp", "stencil", "merge")");
FERRY_LITERAL_CASTER(ferry::when_full, R"("wait", "keep_newest")");

}  // namespace nanobind::detail
