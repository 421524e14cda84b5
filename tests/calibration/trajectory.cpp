#include "calibration/fixture.hpp"

using namespace ferry;
using namespace ferry::test;

BOOST_FIXTURE_TEST_SUITE(trajectories, file_fixture)

BOOST_AUTO_TEST_CASE(tum_rows_are_camera_to_world_with_qw_last) {
    const auto poses = read_trajectory(write_file(
        "path",
        "\xEF\xBB\xBF# synthetic\r\n\r\n1500000000.25 1 2 3 0 0.707 0 0.707\r\n2,0,0,0,0,0,0,1"));
    BOOST_TEST_REQUIRE(poses.size() == 2U);
    BOOST_TEST(poses[0].seconds == 1500000000.25);
    BOOST_TEST(is_near(poses[0].pose.position(), {1, 2, 3}));
    BOOST_TEST(is_near(poses[0].pose.rotation() * cv::Vec3d{0, 0, 1}, {1, 0, 0}));
}

BOOST_AUTO_TEST_CASE(spreadsheet_rows_are_read) {
    const auto poses =
        read_trajectory(write_file("path", "0;1.5;2;3;0;0;0;1\n;;;\n,,,\n\"1\",\"4\",5,6,0,0,0,1"));
    BOOST_TEST_REQUIRE(poses.size() == 2U);
    BOOST_TEST(is_near(poses[0].pose.position(), {1.5, 2, 3}));
    BOOST_TEST(is_near(poses[1].pose.position(), {4, 5, 6}));
}

BOOST_AUTO_TEST_CASE(header_sets_column_order_and_units) {
    const std::string euroc =
        "p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []";
    const std::string spreadsheet_header = R"("qw";qx;qy;qz;note;Time (ms);X (mm);Y (mm);Z (mm);;)";
    const std::string prose_header = "# format: time [us] tx ty tz qw qx qy qz (camera to world)";
    const std::string nanoseconds = "1403715271705179904";
    // Every text has a rotation about y whose cosine is 0.28.
    const std::vector<std::string> texts{
        "#timestamp [ns]," + euroc + "\n" + nanoseconds + ",1,2,3,0.8,0,0.6,0",
        "#timestamp, " + euroc + ", v_RS_R_x [m s^-1], b_w_RS_S_x [rad s^-1]\n" + nanoseconds +
            ",1,2,3,0.8,0,0.6,0,7,8",
        "Flight 3\n\n" + spreadsheet_header + "\n0.8;0;0.6;0;;1403715271705.18;1000;2000;3000;;",
        prose_header + "\n1403715271705180 1 2 3 0.8 0 0.6 0",
        "# t x y z q0 q1 q2 q3\n1403715271.70518 1 2 3 0.8 0 0.6 0",
        "#sec,nsec,x,y,z,qx,qy,qz,qw\n1403715271,705179904,1,2,3,0,0.6,0,0.8",
        "%time,field.header.frame_id,field.pose.position.x,field.pose.position.y,field.pose."
        "position.z,field.pose.orientation.x,field.pose.orientation.y,field.pose.orientation."
        "z,field.pose.orientation.w\n" +
            nanoseconds + ",world,1,2,3,0,0.6,0,0.8",
        "# quaternions are qx qy qz qw\n" + nanoseconds + ".000000 1 2 3 0 0.6 0 0.8"};
    for (const std::string& text : texts) {
        BOOST_TEST_INFO_SCOPE(text);
        const auto poses = read_trajectory(write_file("path", text));
        BOOST_TEST_REQUIRE(poses.size() == 1U);
        BOOST_TEST(std::abs(poses[0].seconds - 1403715271.70518) < 1e-6);
        BOOST_TEST(is_near(poses[0].pose.position(), {1, 2, 3}));
        BOOST_TEST(is_near(poses[0].pose.rotation() * cv::Vec3d{0, 0, 1}, {0.96, 0, 0.28}));
    }
}

BOOST_AUTO_TEST_CASE(ambiguous_columns_are_rejected) {
    const auto read_text = [&](const std::string& text) {
        return read_trajectory(write_file("path", text));
    };
    FERRY_CHECK_ERROR("may have qw first", read_text("1403715271705179904,0,0,0,1,0,0,0"));
    FERRY_CHECK_ERROR("state its unit", read_text("1403715271705 0 0 0 0 0 0 1"));
    FERRY_CHECK_ERROR("line 1: the header has no column for time",
                      read_text("# IMAGE_ID, QW, QX, QY, QZ, TX, TY, TZ\n1 1 0 0 0 0 0 0"));
    FERRY_CHECK_ERROR("unknown unit \"ft\" for the column tx",
                      read_text("t,x [ft],y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0,1"));
    FERRY_CHECK_ERROR("line 3: expected 9 columns as in the header, got 8",
                      read_text("t,id,x,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0,0,1\n0,0,0,0,0,0,0,1"));
}

BOOST_AUTO_TEST_CASE(error_names_line) {
    FERRY_CHECK_ERROR("line 1: \"#N/A\"",
                      read_trajectory(write_file("path", "#N/A,0,0,0,0,0,0,1")));
    FERRY_CHECK_ERROR("line 1: \"0,5\"", read_trajectory(write_file("path", "0,5;0;0;0;0;0;1")));
    FERRY_CHECK_ERROR("path: the file has no poses", read_trajectory(write_file("path", "# none")));
    FERRY_CHECK_ERROR("line 2: expected 8 numbers (time tx ty tz qx qy qz qw), got 3",
                      read_trajectory(write_file("path", "\r\n1 2 3")));
    FERRY_CHECK_ERROR("line 1: \"nan\"", read_trajectory(write_file("path", "0 nan 0 0 0 0 0 1")));
    FERRY_CHECK_ERROR("norm must be within 0.02 of 1, got 0",
                      read_trajectory(write_file("path", "0 0 0 0 0 0 0 0")));
}

BOOST_AUTO_TEST_SUITE_END()
