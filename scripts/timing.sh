# shellcheck shell=bash disable=SC2034
# What the benchmarks share. It needs bash 5.

plugin=${APPTEMPLATE:-kubectl-apptemplate}

# The median time of a command.
milliseconds() {
  local run start runs=${RUNS:-5}
  for ((run = 0; run < runs; run++)); do
    start=${EPOCHREALTIME//[.,]/}
    "$@" >/dev/null 2>&1 || true
    echo $((${EPOCHREALTIME//[.,]/} - start))
  done | sort -n | awk -v middle=$(((runs + 1) / 2)) 'NR == middle { printf "%.1f\n", $1 / 1000 }'
}
