// libvips 8.14 cannot write OpenEXR, and reads it as half-precision RGBA.

#include <algorithm>
#include <format>

#include <IexBaseExc.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <ImfVersion.h>

#include "io/image/codec.hpp"
#include "io/image/pixels.hpp"

namespace ferry::apps::image_io {
namespace {

using channel_names = std::vector<const char*>;

Imf::FrameBuffer make_frame_buffer(const cv::Mat& pixels, const channel_names& names,
                                   const Imath::Box2i& window) {
    Imf::FrameBuffer buffer;
    for (std::size_t index = 0; index < names.size(); ++index) {
        buffer.insert(names[index], Imf::Slice::Make(Imf::FLOAT, pixels.ptr<float>() + index,
                                                     window, pixels.elemSize(), pixels.step));
    }
    return buffer;
}

channel_names select_exr_channels(const Imf::ChannelList& channels) {
    const auto has_channel = [&](const char* name) {
        return channels.findChannel(name) != nullptr;
    };
    channel_names names{"B", "G", "R"};
    require_intact(channels.begin() != channels.end(), "its channel list is empty");
    if (++channels.begin() == channels.end()) {
        return {channels.begin().name()};
    }
    if (std::ranges::none_of(names, has_channel)) {
        if (!has_channel("Y")) {
            throw error{
                std::format("the file has several channels, such as {}, but no R, G, B or Y",
                            channels.begin().name())};
        }
        names = {"Y"};
    }
    if (has_channel("A")) {
        names.push_back("A");
    }
    return names;
}

cv::Size get_window_size(const Imath::Box2i& window) {
    return {window.size().x + 1, window.size().y + 1};
}

/// Only OpenEXR's RGBA interface converts luminance and chroma.
cv::Mat decode_luminance_chroma(Imf::IStream& stream) {
    stream.seekg(0);
    Imf::RgbaInputFile file{stream};
    const Imath::Box2i window = file.dataWindow();
    cv::Mat pixels(get_window_size(window), CV_MAKETYPE(CV_16F, 4));
    file.setFrameBuffer(Imf::ComputeBasePointer(pixels.ptr<Imf::Rgba>(), window), 1, pixels.cols);
    file.readPixels(window.min.y, window.max.y);
    pixels.convertTo(pixels, CV_32F);
    return (file.channels() & Imf::WRITE_A) != 0 ? swap_red_and_blue(pixels)
                                                 : select_channels(pixels, {2, 1, 0});
}

/// OpenEXR allocates an attribute's declared size before it reads the value. Each attribute of the
/// header at `offset` is a name, a type name, a 32-bit size and that many bytes.
void require_complete_attributes(std::string_view bytes, std::size_t offset) {
    while (read_integer(bytes, offset, 1) != 0) {
        for (int string_index = 0; string_index < 2; ++string_index) {
            offset = std::min(bytes.find('\0', offset), bytes.size()) + 1;
        }
        offset += 4 + read_integer(bytes, offset, 4, std::endian::little);
    }
}

/// Opening a file allocates tables for the declared size, so the headers are checked first.
void require_exr_sizes(Imf::IStream& stream, const decode_request& request) {
    auto version = static_cast<int>(read_integer(request.bytes, 4, 4, std::endian::little));
    stream.seekg(8);
    do {
        require_complete_attributes(request.bytes, stream.tellg());
        Imf::Header header;
        header.readFrom(stream, version);
        const Imath::Box2i& window = header.dataWindow();
        request.require_size(std::int64_t{window.max.x} - window.min.x + 1,
                             std::int64_t{window.max.y} - window.min.y + 1);
        if (header.hasTileDescription()) {
            request.require_size(header.tileDescription().xSize, header.tileDescription().ySize);
        }
    } while (Imf::isMultiPart(version) && read_integer(request.bytes, stream.tellg(), 1) != 0);
    stream.seekg(0);
}

stored_image decode_exr_part(const decode_request& request) {
    Imf::StdISStream stream;
    stream.str(std::string{request.bytes});
    require_exr_sizes(stream, request);
    Imf::MultiPartInputFile file{stream};
    const int index = request.select_page(file.parts());
    const Imf::Header& header = file.header(index);
    stored_image image;
    if (header.channels().findChannel("RY") != nullptr) {
        if (index != 0) {
            throw error{"luminance-chroma data is supported only in the first part of a file"};
        }
        image.pixels = decode_luminance_chroma(stream);
    } else {
        const channel_names names = select_exr_channels(header.channels());
        const Imath::Box2i window = header.dataWindow();
        image.pixels.create(get_window_size(window), CV_32FC(static_cast<int>(names.size())));
        Imf::InputPart part{file, index};
        part.setFrameBuffer(make_frame_buffer(image.pixels, names, window));
        part.readPixels(window.min.y, window.max.y);
    }
    image.metadata.alpha = alpha_encoding::premultiplied;
    if (Imf::hasChromaticities(header)) {
        const auto& [red, green, blue, white] = Imf::chromaticities(header);
        image.metadata.chromaticities = {red.x,  red.y,  green.x, green.y,
                                         blue.x, blue.y, white.x, white.y};
    }
    if (Imf::hasXDensity(header)) {
        const double density = Imf::xDensity(header);
        image.metadata.dpi =
            convert_to_dpi(density, density * header.pixelAspectRatio(), meters_per_inch);
    }
    return image;
}

}  // namespace

stored_image decode_exr(const decode_request& request) {
    try {
        return decode_exr_part(request);
    } catch (const Iex::BaseExc&) {
        throw error{"the image is truncated or damaged: OpenEXR cannot decode it"};
    }
}

std::string encode_exr(const cv::Mat& pixels, const write_options& options) {
    channel_names names = pixels.channels() < 3 ? channel_names{"Y"} : channel_names{"B", "G", "R"};
    if (pixels.channels() % 2 == 0) {
        names.push_back("A");
    }
    Imf::Header header{pixels.cols, pixels.rows};
    for (const char* name : names) {
        header.channels().insert(name, Imf::Channel{Imf::FLOAT});
    }
    if (options.metadata.chromaticities) {
        const std::array<float, 8>& xy = *options.metadata.chromaticities;
        Imf::addChromaticities(header,
                               {{xy[0], xy[1]}, {xy[2], xy[3]}, {xy[4], xy[5]}, {xy[6], xy[7]}});
    }
    if (const auto& dpi = options.metadata.dpi) {
        Imf::addXDensity(header, static_cast<float>(dpi->x));
        header.pixelAspectRatio() = static_cast<float>(dpi->y / dpi->x);
    }
    Imf::StdOSStream stream;
    {  // The destructor writes the offset table.
        Imf::OutputFile file{stream, header};
        file.setFrameBuffer(make_frame_buffer(pixels, names, header.dataWindow()));
        file.writePixels(pixels.rows);
    }
    return stream.str();
}

}  // namespace ferry::apps::image_io
