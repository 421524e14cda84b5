#include "io/image/xmp.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include <libxml/parser.h>
#include <libxml/xmlsave.h>

namespace ferry::apps::image_io {
namespace {

/// Matches the properties whose namespace URI and name start with these strings.
struct property_pattern {
    std::string_view uri;
    std::string_view name{};
};

std::vector<property_pattern> list_invalid_properties(const image_changes& changes) {
    constexpr std::string_view tiff = "http://ns.adobe.com/tiff/1.0/";
    constexpr std::string_view exif = "http://ns.adobe.com/exif/1.0/";
    constexpr std::string_view photoshop = "http://ns.adobe.com/photoshop/1.0/";
    std::vector<property_pattern> patterns{
        // The source's encoding.
        {tiff, "Orientation"},
        {tiff, "BitsPerSample"},
        {tiff, "Compression"},
        {tiff, "PhotometricInterpretation"},
        {tiff, "SamplesPerPixel"},
        {"http://purl.org/dc/elements/1.1/", "format"},
        // Embedded images, and references to data that follows the source's image.
        {"http://ns.adobe.com/xap/1.0/", "Thumbnails"},
        {"http://ns.adobe.com/xap/1.0/", "PageInfo"},
        {"http://ns.adobe.com/xap/1.0/g/img/"},
        {"http://ns.adobe.com/xmp/note/", "HasExtendedXMP"},
        {"http://ns.adobe.com/hdr-gain-map/"},
        {"http://ns.google.com/photos/1.0/image/"},
        {"http://ns.google.com/photos/1.0/depthmap/"},
        {"http://ns.google.com/photos/1.0/container/"},
        {"http://ns.google.com/photos/1.0/camera/", "MotionPhoto"},
        {"http://ns.google.com/photos/1.0/camera/", "MicroVideo"},
    };
    if (changes.moves_pixels) {
        patterns.insert(patterns.end(), {{tiff, "ImageWidth"},
                                         {tiff, "ImageLength"},
                                         {tiff, "XResolution"},
                                         {tiff, "YResolution"},
                                         {tiff, "ResolutionUnit"},
                                         {exif, "Pixel"},
                                         {exif, "FocalPlane"},
                                         {exif, "SubjectArea"},
                                         {exif, "SubjectLocation"},
                                         {"http://www.metadataworkinggroup.com/schemas/regions/"},
                                         {"http://ns.microsoft.com/photo/1.2/", "RegionInfo"},
                                         {"http://iptc.org/std/Iptc4xmpExt/", "ImageRegion"},
                                         {"http://ns.adobe.com/camera-raw-settings/", "Crop"},
                                         {"http://ns.adobe.com/camera-raw-settings/", "HasCrop"},
                                         {"http://www.dji.com/drone-dji/", "Calibrated"},
                                         {"http://www.dji.com/drone-dji/", "Dewarp"}});
    }
    if (!changes.keeps_field_of_view) {
        patterns.insert(patterns.end(), {{exif, "FocalLengthIn35mmFilm"},
                                         {"http://ns.google.com/photos/1.0/panorama/"}});
    }
    if (!changes.keeps_profile) {
        patterns.insert(patterns.end(), {{photoshop, "ICCProfile"}, {photoshop, "ColorMode"}});
    }
    return patterns;
}

std::string_view view_text(const xmlChar* text) {
    return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

/// Removes the matching nodes from the sibling list at `node`, and from their attributes and
/// descendants. Returns the number removed.
int remove_properties(xmlNode* node, const std::vector<property_pattern>& patterns) {
    const auto matches_node = [&](const property_pattern& pattern) {
        return view_text(node->ns->href).starts_with(pattern.uri) &&
               view_text(node->name).starts_with(pattern.name);
    };
    int removed_count = 0;
    while (node != nullptr) {
        xmlNode* const next = node->next;
        const bool is_element = node->type == XML_ELEMENT_NODE;
        if ((is_element || node->type == XML_ATTRIBUTE_NODE) && node->ns != nullptr &&
            std::ranges::any_of(patterns, matches_node)) {
            xmlUnlinkNode(node);
            xmlFreeNode(node);
            ++removed_count;
        } else if (is_element) {
            // libxml2 treats an xmlAttr as an xmlNode, whose first members it shares.
            removed_count +=
                remove_properties(reinterpret_cast<xmlNode*>(node->properties), patterns) +
                remove_properties(node->children, patterns);
        }
        node = next;
    }
    return removed_count;
}

std::string serialize_document(xmlDoc* document) {
    const std::unique_ptr<xmlBuffer, decltype(&xmlBufferFree)> buffer{xmlBufferCreate(),
                                                                      xmlBufferFree};
    xmlSaveCtxt* const context = xmlSaveToBuffer(buffer.get(), "UTF-8", XML_SAVE_NO_DECL);
    xmlSaveDoc(context, document);
    xmlSaveClose(context);
    return std::string{view_text(xmlBufferContent(buffer.get()))};
}

}  // namespace

std::string update_xmp(std::string_view xmp, const image_changes& changes) {
    xmp = xmp.substr(0, xmp.find('\0'));  // Some writers terminate or pad the packet with zeros.
    if (xmp.empty()) {
        return {};
    }
    static std::once_flag once;
    std::call_once(once, xmlInitParser);
    xmlSetStructuredErrorFunc(nullptr, [](void*, auto*) {});  // It applies to this thread.
    const std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)> document{
        xmlReadMemory(xmp.data(), static_cast<int>(xmp.size()), nullptr, "UTF-8", XML_PARSE_NONET),
        xmlFreeDoc};
    if (!document) {
        return {};
    }
    return remove_properties(document->children, list_invalid_properties(changes)) > 0
               ? serialize_document(document.get())
               : std::string{xmp};
}

}  // namespace ferry::apps::image_io
