# shellcheck shell=bash
# The heavy extras: other people's pools, nodes, runtimes and compilers that some tests run against.
# What Debian has is installed on the system, and the rest under $extras, where internal/testenv looks.
# shellcheck disable=SC2154 # setup.sh sets root and extras

extra_packages=(
  # Kernels: races, and Arc's and AMD's compilers of 2022.
  oclgrind intel-opencl-icd clang-15 rocm-device-libs
  # Pools and nodes.
  g++ make libsodium-dev libboost-dev libboost-system-dev litecoind
  # The page and the packages.
  chromium fonts-dejavu-core wine wine64 binutils git curl jq zip unzip rpm
  # The header that the stand-in for Intel's sensors is held to.
  libze-dev
  # The completion scripts.
  zsh fish
)

# The pools are Node programs among the public test data. Their native hashes are built here.
need_pools() {
  local from=${ADIT_SHARED:-$root/../shared}/counterparts to=$extras/counterparts headers
  if [[ ! -d $from ]]; then
    say "no third-party pools: $from is not there"
    return
  fi
  mkdir -p "$to"
  install -m 755 "$from"/*.js "$from"/*.sh "$from"/*.json "$to"
  cd "$to" || return
  node -e 'require("bignum"); require("foundation-multi-hashing"); require("multi-hashing")' 2>/dev/null && return
  say "building the third-party pools in $to"
  npm ci --silent --ignore-scripts --no-audit --no-fund
  headers=$(dirname "$(dirname "$(readlink -f "$(command -v node)")")")
  # Node 20's headers need C++17. With strict aliasing, gcc 12 builds a scrypt that gives wrong hashes.
  npm_config_nodedir=$headers CXXFLAGS='-std=c++17 -fno-strict-aliasing' CFLAGS=-fno-strict-aliasing \
    npm rebuild bignum foundation-multi-hashing multi-hashing >/dev/null
}

# Prometheus is unpacked, because installing it would start a service.
need_prometheus() {
  local to=$extras/prometheus
  [[ -x $to/usr/bin/promtool ]] && return
  say "unpacking Debian's Prometheus into $to"
  mkdir -p "$to"
  cd "$to" || return
  apt-get download -qq prometheus 2>/dev/null || { run_apt update && apt-get download -qq prometheus; }
  dpkg -x prometheus_*.deb .
  rm prometheus_*.deb
}

# Go asks Windows for random bytes through a library that Wine 8 lacks. Ours forwards to an older call.
need_wine_prefix() {
  local prefix=$extras/wine
  local library=$prefix/drive_c/windows/system32/bcryptprimitives.dll
  [[ -f $library ]] && return
  say "making a Wine prefix in $prefix"
  WINEPREFIX=$prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' wineboot --init 2>/dev/null
  WINEPREFIX=$prefix wineserver --wait
  [[ -f $library ]] && return
  printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$prefix/random.def"
  ld -m i386pep --shared --entry 0 -o "$library" "$prefix/random.def"
}

# unpack_suite SUITE FOLDER: today's GPU compilers and drivers from one of Debian's suites, with a package
# database of their own, so that the system learns nothing of it. Versions are whatever the suite has.
unpack_suite() (
  local mirror newest rocm
  rm -rf "$2" && mkdir -p "$2"/apt/{lists,archives}/partial && cd "$2" && touch apt/status || exit
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m 1 '/debian/$') || exit
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages] $mirror $1 main" >apt/sources.list
  local apt=(-qq -o "Dir::State=$2/apt" -o "Dir::State::status=$2/apt/status" -o "Dir::Cache=$2/apt" -o Dir::Etc::sourceparts=-
    -o "Dir::Etc::sourcelist=$2/apt/sources.list" -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)")
  apt-get "${apt[@]}" update || exit
  highest() { apt-cache "${apt[@]}" pkgnames "$1" | sed -n "s/^$1\([0-9]*\)$/\1/p" | sort -n | tail -n 1; }
  newest=$(highest clang-) rocm=$(highest rocm-device-libs-)
  apt-get "${apt[@]}" install -y --download-only --no-install-recommends \
    intel-opencl-icd intel-ocloc mesa-opencl-icd mesa-drm-shim "libclang-cpp"{"$newest","$rocm"} || exit
  # What these depend on besides is for building C programs.
  env -C apt/archives apt-get "${apt[@]}" download \
    clang-{"$newest","$rocm"} libclang-common-{"$newest","$rocm"}-dev "rocm-device-libs-$rocm" || exit
  printf '%s\0' apt/archives/*.deb | xargs -0 -P "$(nproc)" -I DEB dpkg -x DEB . || exit
  ln -sr "usr/bin/clang-$newest" usr/bin/clang && ln -sr "usr/bin/clang-$rocm" usr/bin/clang-rocm &&
    ln -sr usr/bin/ocloc-* usr/bin/ocloc && ln -sr "$(find usr -type d -name amdgcn -print -quit)" usr/lib/amdgcn || exit
  printf '%s\n' apt/archives/{intel-opencl-icd,libigc[0-9],mesa-opencl-icd,clang-*,rocm-device-libs-*}_*.deb |
    xargs -n 1 dpkg-deb --show >apt/versions && mv apt/versions . && rm -r apt
)

# need_sid gives scripts/sid what it runs. On a day when unstable is broken, testing is nearly as new.
need_sid() {
  local to=$extras/sid
  if ! unshare --map-root-user --mount true; then
    say "no GPU drivers without a card: this machine allows no mount namespace"
    return
  fi
  if [[ ! -f $to/versions ]]; then
    say "unpacking Intel's GPU driver, Rusticl and clang from Debian's unstable suite into $to"
    unpack_suite unstable "$to" || unpack_suite testing "$to" || return
  fi
  say "today's GPU compilers and drivers are: $(xargs <"$to/versions")"
}

# need_extras downloads in the background while the compilers have the processor.
need_extras() {
  local job jobs=()
  have apt-get || die "the extras are installed on Debian only; without --extras, their tests are skipped"
  have npm || extra_packages+=(nodejs npm libnode-dev)
  mkdir -p "$extras"
  ((EUID == 0)) || as_root true # asks for the password before anything runs in the background
  (
    need_debian "${extra_packages[@]}"
    need_prometheus
    need_wine_prefix
    need_pools
  ) &
  jobs+=($!)
  need_sid &
  jobs+=($!)
  ({ need_conda intel-cpu intel-opencl-rt && need_conda nvml cuda-nvml-dev; } || [[ ${CI-} != true ]]) &
  jobs+=($!)
  GOBIN=$extras/counterparts/bin need_go_tool github.com/btcsuite/btcd@v0.26.2
  need_nfpm
  for job in "${jobs[@]}"; do
    wait "$job" || die "an extra could not be installed: see above"
  done
}
