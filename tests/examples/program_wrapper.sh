#!/usr/bin/env bash
# The manual's commands call each of ferry's programs through a symbolic link to this script. It
# runs the program of that name in $FERRY_PROGRAMS, with options that keep the test short.
# The benchmarks lose their --device option, because the test machine may not have that device.
set -euo pipefail

program=${0##*/}
arguments=("$@")

# Removes each of the given options, with its value, from `arguments`.
remove_options() {
    local index option
    for ((index = ${#arguments[@]} - 2; index >= 0; --index)); do
        for option; do
            if [[ ${arguments[index]:-} == "$option" ]]; then
                arguments=("${arguments[@]:0:index}" "${arguments[@]:index+2}")
            fi
        done
    done
}

case $program in
ferry-run)
    # A test must not open a camera. With --help, the option names are still checked.
    [[ " $*" != *" camera:"* ]] || arguments+=(--help)
    ;;
ferry-bench)
    # --list validates the sizes, interfaces and filter. It cannot be combined with --plot.
    remove_options --plot
    [[ " $* " == *" --list "* ]] || arguments+=(--list)
    ;;
ferry-copy)
    remove_options --device --size --seconds
    arguments+=(--size 64x48 --seconds 0)
    ;;
ferry-camera)
    if [[ " $* " != *" --show "* ]]; then
        remove_options --device --size --seconds --points
        arguments+=(--size 64x48 --seconds 0 --points 1000)
    fi
    ;;
esac
exec "$FERRY_PROGRAMS/$program" "${arguments[@]}"
