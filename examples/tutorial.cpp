// The program of docs/tutorial.md. It writes the edges of an image, and prints their mean strength.
//
//     example-tutorial INPUT OUTPUT

#include <iostream>
#include <string>

#include <opencv2/imgcodecs.hpp>

#include <ferry/ferry.hpp>

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: " << argv[0] << " INPUT OUTPUT\n";
        return 2;
    }
    const cv::Mat image = cv::imread(argv[1]);
    if (image.empty()) {
        throw ferry::error{std::string{"cannot read INPUT "} + argv[1]};
    }

    const ferry::device gpu;
    std::cout << "device: " << gpu.name() << '\n';

    const ferry::pipeline steps{
        ferry::convert(ferry::format::mono8),
        ferry::gaussian(1),
        ferry::sobel(),
    };
    const ferry::plan detect_edges{gpu, steps, ferry::format::bgr8, image.size()};
    const ferry::plan measure_edges{gpu, {ferry::statistics()}, detect_edges.output()};

    // Both plans only enqueue their kernels, and `edges` stays on the device between them.
    const ferry::frame input = ferry::upload(gpu, image);
    const ferry::frame edges = detect_edges.run(input);
    const ferry::frame result = measure_edges.run(edges);

    std::cout << "mean edge strength: " << ferry::read_statistics(result).front().mean << '\n';
    if (!cv::imwrite(argv[2], ferry::download(edges))) {
        throw ferry::error{std::string{"cannot write OUTPUT "} + argv[2]};
    }
} catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
}
