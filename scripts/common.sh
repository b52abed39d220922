# shellcheck shell=bash
# Shared by the scripts: where the checkout is, and how to install and build. Messages go to stderr.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
preset=${PODIUM_PRESET:-release}
build=$root/build/$preset

packages=(
  g++ cmake ninja-build python3
  libcli11-dev libfmt-dev liblapacke-dev libopenblas-dev librandom123-dev libseccomp-dev
  libsqlite3-dev libssl-dev
  nlohmann-json3-dev libgmock-dev libgtest-dev librapidcheck-dev libvalijson-dev
)

die() {
  echo "podium: $*" >&2
  exit 3
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    [[ -d $build ]] || echo "podium: no apt here; these must already be installed: $*" >&2
    return
  fi
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "podium: installing ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update >&2 || echo "podium: some package lists could not be fetched" >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >/dev/null ||
    die "could not install: ${missing[*]}"
}

has_nvcc() {
  command -v nvcc >/dev/null || [[ -x ${CUDA_HOME:-/usr/local/cuda}/bin/nvcc ]]
}

# Brings one target up to date. It is silent if there is nothing to do.
build_target() (
  mkdir -p "$build" 2>/dev/null || die "cannot write to $root/build"
  exec 9>"$build.lock" && flock 9
  install_packages "${packages[@]}"
  cd "$root" || exit

  # A build tree holds absolute paths, and remembers whether it found CUDA.
  local setting log=$build.log
  setting="$root $(has_nvcc && echo cuda || echo cpu)"
  if [[ ! -f $build/build.ninja || $(cat "$build/setting" 2>/dev/null) != "$setting" ]]; then
    echo "podium: configuring $build" >&2
    cmake --preset "$preset" --fresh >"$log" 2>&1 || { cat "$log" >&2 && die "configuring failed"; }
    echo "$setting" >"$build/setting"
    echo "podium: building; the first time takes a few minutes" >&2
  fi
  cmake --build --preset "$preset" --target "$1" >"$log" 2>&1 ||
    { cat "$log" >&2 && die "the build failed"; }
)
