#include "io/video/file_writer.hpp"

#include <utility>

#include "io/video/encoder.hpp"
#include "io/video/metadata.hpp"
#include "io/video/stream_copier.hpp"

namespace ferry::video {
namespace {

class file_writer : public writer {
public:
    file_writer(const writer_settings& settings, const stream_reader* source)
        : output_{settings.path, settings.container},
          clock_{settings, source,
                 source != nullptr &&
                     has_copied_audio(source->get_demuxer().get_context(), settings.encoding.drop)},
          encoder_{settings, clock_.get_frame_rate(), *output_.get_context().oformat},
          stream_{add_video_stream()} {
        if (source != nullptr) {
            copy_source(*source, settings);
        }
        const std::string drop_values = copier_ ? copier_->list_drop_values() : "";
        output_.write_header("use another container or --codec" +
                             (drop_values.empty() ? "" : ", or --drop " + drop_values));
        if (copier_) {
            copier_->write_cover_art();
        }
    }

    [[nodiscard]] format get_format() const override { return encoder_.get_format(); }

    void encode_frame(const image_planes& pixels, std::shared_ptr<void> owner,
                      const frame_metadata* metadata) override {
        clock_.add_frame(metadata);
        encoder_.send_frame(pixels, std::move(owner),
                            metadata != nullptr ? metadata->properties.get() : nullptr);
        write_encoded_packets();
    }

    void finish(bool is_input_complete) override {
        encoder_.send_end();
        write_encoded_packets();
        if (copier_) {
            copier_->finish(clock_.get_end(), is_input_complete);
        }
        output_.write_trailer();
    }

private:
    AVStream& add_video_stream() {
        const AVCodecContext& context = encoder_.get_context();
        if (!output_.may_hold(context.codec_id)) {
            throw_error("{} cannot hold {}; use another container or --codec",
                        output_.get_extension(), avcodec_get_name(context.codec_id));
        }
        AVStream& stream = output_.add_stream();
        check_status(avcodec_parameters_from_context(stream.codecpar, &context),
                     "cannot add the video stream");
        stream.time_base = clock_.get_time_base();
        stream.avg_frame_rate = clock_.get_frame_rate();
        stream.sample_aspect_ratio = context.sample_aspect_ratio;
        return stream;
    }

    void copy_source(const stream_reader& source, const writer_settings& settings) {
        const bool drops_tags = settings.encoding.drop.metadata;
        copy_stream_tags(source.get_stream(), stream_, drops_tags);
        copy_video_side_data(source.get_stream(), settings, stream_);
        if (needs_stream_copier(source.get_demuxer())) {
            copier_.emplace(source, settings, output_);
        }
        if (!drops_tags) {
            copy_container_tags(source.get_demuxer().get_context(), output_);
        }
    }

    void write_encoded_packets() {
        while (encoder_.receive_packet(*packet_)) {
            const time_mapping position = clock_.set_timestamps(*packet_);
            if (copier_) {
                copier_->copy_until(position);
            }
            if (output_.is_named({"ogv"})) {
                packet_->duration = 1;
                fill_ogg_gap(packet_->pts);
            }
            output_.write_packet(*packet_, stream_, clock_.get_time_base());
        }
    }

    /// Ogg has no timestamp for each packet. An empty one repeats the previous frame.
    void fill_ogg_gap(std::int64_t timestamp) {
        std::int64_t next = std::exchange(last_timestamp_, timestamp).value_or(timestamp) + 1;
        for (; next < timestamp; ++next) {
            const packet_ptr repeat = allocate_packet();
            repeat->pts = repeat->dts = next;
            repeat->duration = 1;
            output_.write_packet(*repeat, stream_, clock_.get_time_base());
        }
    }

    muxer output_;
    frame_clock clock_;
    encoder encoder_;
    AVStream& stream_;
    std::optional<stream_copier> copier_;
    std::optional<std::int64_t> last_timestamp_;
    packet_ptr packet_ = allocate_packet();
};

}  // namespace

std::unique_ptr<writer> open_file_writer(const writer_settings& settings) {
    return std::make_unique<file_writer>(settings,
                                         dynamic_cast<const stream_reader*>(settings.source));
}

}  // namespace ferry::video
