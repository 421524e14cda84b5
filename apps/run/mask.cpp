#include "run/mask.hpp"

#include <future>
#include <vector>

#include <opencv2/core.hpp>

#include <ferry/transfer.hpp>

#include "io/image/read_image.hpp"

namespace ferry::apps {

mask_source read_mask(const std::filesystem::path& file, std::function<device()> open_device) {
    std::vector<cv::Mat> channels;
    cv::split(read_image(file).pixels, channels);
    cv::Mat mask = channels[0] != 0;
    if (channels.size() >= 3) {
        mask |= (channels[1] != 0) | (channels[2] != 0);
    }
    if (channels.size() == 4) {
        mask &= channels[3] != 0;
    }
    const std::shared_future<frame> uploaded =
        std::async(std::launch::deferred,
                   [mask, open = std::move(open_device)] { return upload(open(), mask); });
    return [uploaded] { return uploaded.get(); };
}

step make_masked_step(std::string name, mask_source mask,
                      std::function<step(const frame&)> make_step) {
    return {std::move(name),
            [mask = std::move(mask), make_step = std::move(make_step)](const image_spec& input) {
                return make_step(mask ? mask() : frame{}).fit(input);
            }};
}

}  // namespace ferry::apps
