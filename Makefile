# Each target sets up what it needs in .venv. It takes Python 3.10+, make and a C++20 compiler.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
SHARED := ../shared
export PATH := $(BIN):$(PATH)
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)

NATIVE := CMakeLists.txt src/vocable/_version.py tools/make_stub.py $(shell find native cmake -type f)
CORE_TESTS := tests/engine tests/test_tokenizer.py tests/fuzzing tests/corpus/test_native_readers.py \
	tests/training/test_trainers.py tests/counting tests/reports/test_auditing.py
COMMA := ,

.PHONY: build demo dev docs test lint unit quick coverage conformance examples floors packages unicode asan tsan fuzz \
	runtime runtime-cases runtime-test runtime-sanitized runtime-fuzz cross cross-aarch64 cross-windows wheels wasm wasm-test

$(VENV)/.tools:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q cmake nanobind ninja scikit-build-core
	touch $@

$(VENV)/.built: $(VENV)/.tools pyproject.toml $(NATIVE)
	$(BIN)/pip install -q --no-build-isolation -e . --config-settings=cmake.define.VOCABLE_WERROR=$(or $(WERROR),OFF)
	cp $(VENV)/lib/*/site-packages/vocable/_native/_core.pyi src/vocable/_native/  # where mypy looks
	$(BIN)/python -m compileall -q src  # as a plain install does
	touch $@

$(VENV)/.dev: $(VENV)/.tools requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@

build: $(VENV)/.built

demo: build
	@sh examples/demo.sh build/demo

dev: WERROR = ON
dev: $(VENV)/.dev build

# The manual, in build/site. It fails on a broken link. To read and search it, run: .venv/bin/mkdocs serve
docs: dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

# The unit tests use every core. The rest go two at a time, since each keeps about one core busy.
test: lint
	$(MAKE) unit
	$(MAKE) -j2 $(if $(filter output-sync,$(.FEATURES)),--output-sync) asan examples floors runtime-test conformance docs

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run -Werror $$(find native wasm tests examples benchmarks -regex '.*\.[ch]\(pp\)?')
	$(BIN)/lint-imports

unit: dev
	$(BIN)/pytest -q -n auto --dist worksteal

# For daily work: all but the tests that start processes or compare with other libraries.
quick: dev
	$(BIN)/pytest -q -n auto --dist worksteal $(addprefix --ignore tests/,cli interop fuzzing test_docs.py formats/test_hub.py) \
		-k "not (dask or cluster or scheduler or survives or any_value or Whisper)"

# Of the Python side, in build/coverage/index.html. The tests of a full disk leave no room to record it.
coverage: dev
	$(BIN)/pytest -q -n auto --dist worksteal -k "not (disk or faults)" \
		--cov vocable --cov-report term:skip-covered --cov-report html:build/coverage

conformance: dev
	@if [ -f $(SHARED)/conformance.py ]; then $(BIN)/python $(SHARED)/conformance.py; \
	else echo "conformance: skipped, because $(SHARED) is not here"; fi

# A second environment, which sees the packages of the first behind its own.
$(VENV)/examples/.ready: requirements-examples.txt | dev
	$(PYTHON) -m venv $(@D)
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$($(@D)/bin/python -c 'import site; print(site.getsitepackages()[0])')/outer.pth"
	$(@D)/bin/pip install -q --no-compile --no-warn-conflicts -r requirements-examples.txt
	$(@D)/bin/pip install -q --no-compile --no-deps xgrammar megatron-core
	touch $@

# Each spawned worker imports torch, which is slow without bytecode.
examples: $(VENV)/examples/.ready
	PYTHONDONTWRITEBYTECODE= $(VENV)/examples/bin/python -m pytest -q examples/test_*.py

# The oldest release of each dependency that pyproject.toml allows and that has a wheel, in front of the first
# environment, which supplies the built core and the test tools.
$(VENV)/floors/.ready: pyproject.toml | dev
	$(BIN)/python -m venv --clear --without-pip $(@D)
	$(BIN)/uv pip install -q --system-certs --python $(@D)/bin/python --resolution lowest-direct --only-binary :all: \
		-r pyproject.toml --extra parquet
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$($(@D)/bin/python -c 'import site; print(site.getsitepackages()[0])')/outer.pth"
	touch $@

# The plugins of the newer packages behind would not load.
floors: $(VENV)/floors/.ready
	PYTHONDONTWRITEBYTECODE= PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(VENV)/floors/bin/python -m pytest -q -p no:cacheprovider \
		tests/formats tests/export tests/corpus tests/cli --ignore tests/cli/test_faults.py -k "not (dask or cluster or scheduler)"

# Builds an sdist and a wheel, and tries each way of installing in a clean environment. Takes minutes.
packages: $(VENV)/.tools
	$(BIN)/pip install -q build
	$(BIN)/python tools/try_packages.py

unicode: dev
	VOCABLE_EVERY_CHARACTER=1 $(BIN)/pytest -q tests/interop/test_every_character.py

# A sanitized build is a second copy of the package under build/. `python -S` keeps the editable one out of
# sight, and the C++ runtime is loaded first so that the sanitizer can follow exceptions.
install_into = $(BIN)/pip install -q --no-deps --no-build-isolation --upgrade --target build/$(1)/site . \
	--config-settings=build-dir=build/$(1)/objects --config-settings=install.strip=false \
	--config-settings=cmake.build-type=None --config-settings=cmake.define.VOCABLE_SANITIZE=$(2)
python_of = PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	PYTHONPATH=build/$(1)/site:$$($(BIN)/python -c "import site; print(site.getsitepackages()[0])") \
	LD_PRELOAD="$(2) $$($(CXX) -print-file-name=libstdc++.so)" $(BIN)/python -S

# This build also leaves out the vector instructions, so that the portable path is tested.
asan: dev
	$(call install_into,asan,address$(COMMA)undefined) --config-settings=cmake.define.VOCABLE_PORTABLE=ON
	$(call python_of,asan,$$($(CXX) -print-file-name=libasan.so)) -m pytest -q -s $(CORE_TESTS) -k "not dask"

tsan: dev
	$(call install_into,tsan,thread)
	TSAN_OPTIONS=halt_on_error=1:suppressions=tests/tsan.supp $(call python_of,tsan,$$($(CXX) -print-file-name=libtsan.so)) \
		-m pytest -q -s $(CORE_TESTS) -k "(thread or trainers or counting or auditing) and not (fork or daemon or dask)"

# Needs clang. `make -j2 fuzz` runs two targets at once; `make fuzz-spec` runs one.
FUZZ_SECONDS ?= 600
FUZZ_RUNTIME = $$($(BIN)/python -c "import atheris; print(atheris.path())")/asan_with_fuzzer.so
FUZZ_TOOLKITS := espnet nemo funasr fairseq speechbrain tekken gguf whispercpp ctranslate2 piper folders
fuzz: fuzz-models fuzz-corpus fuzz-readers fuzz-lists fuzz-spec fuzz-packed fuzz-text $(addprefix fuzz-,$(FUZZ_TOOLKITS))

build/fuzz/.built: $(VENV)/.dev $(NATIVE) $(shell find src -name '*.py')
	$(BIN)/pip install -q atheris
	CXX=clang++ $(call install_into,fuzz,address$(COMMA)undefined$(COMMA)fuzzer-no-link)
	touch $@

fuzz-%: build/fuzz/.built
	$(call python_of,fuzz,$(FUZZ_RUNTIME)) tests/fuzzing/run.py $* build/fuzz/$* -max_total_time=$(FUZZ_SECONDS)

# The C library. It needs no Python, unless the machine has no cmake.
CMAKE_TOOL := $(if $(shell command -v cmake),,$(VENV)/.tools)
JOBS ?= 2
CASES := build/runtime-cases
build_runtime = MAKEFLAGS= cmake -S . -B build/$(1) -DVOCABLE_PYTHON=OFF -DVOCABLE_TESTS=ON \
	-DVOCABLE_WERROR=$(or $(WERROR),OFF) $(2) && MAKEFLAGS= cmake --build build/$(1) -j$(JOBS)

runtime: $(CMAKE_TOOL)
	$(call build_runtime,runtime)
	cmake --install build/runtime --strip --prefix $(abspath build/runtime/prefix)
	cmake -S examples/runtime -B build/runtime/examples -DCMAKE_PREFIX_PATH=$(abspath build/runtime/prefix)
	MAKEFLAGS= cmake --build build/runtime/examples

runtime-cases: dev
	$(BIN)/python tests/runtime/write_cases.py $(CASES)

runtime-test: WERROR = ON
runtime-test: runtime runtime-cases
	build/runtime/check_api $(CASES)
	build/runtime/check_shared $(CASES)
	$(BIN)/pytest -q tests/runtime/check_install.py

runtime-sanitized: runtime-cases
	$(call build_runtime,runtime-asan,-DCMAKE_BUILD_TYPE=None -DVOCABLE_SANITIZE=address$(COMMA)undefined) -t check_api
	build/runtime-asan/check_api $(CASES)
	$(call build_runtime,runtime-tsan,-DCMAKE_BUILD_TYPE=None -DVOCABLE_SANITIZE=thread) -t check_api
	TSAN_OPTIONS=halt_on_error=1 build/runtime-tsan/check_api $(CASES)

# Needs clang. Both fuzzers run at once.
runtime-fuzz: runtime-cases
	CXX=clang++ $(call build_runtime,runtime-fuzz,-DCMAKE_BUILD_TYPE=None \
		-DVOCABLE_SANITIZE=address$(COMMA)undefined$(COMMA)fuzzer-no-link) -t fuzz_file fuzz_calls
	cd build/runtime-fuzz && mkdir -p files calls && find $(abspath $(CASES)) -name '*.vocable' -size -20k -exec cp {} files \; \
		&& { tests/runtime/fuzz_file files -max_total_time=$(FUZZ_SECONDS) & \
		VOCABLE_MODELS=$(abspath $(CASES)) tests/runtime/fuzz_calls calls -max_total_time=$(FUZZ_SECONDS) && wait $$!; }

# These need Debian's g++-aarch64-linux-gnu and qemu-user; and g++-mingw-w64-x86-64-posix and wine.
cross: WERROR = ON
cross: cross-aarch64 cross-windows

cross-aarch64: runtime-cases
	$(call build_runtime,aarch64,-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++)
	qemu-aarch64 -L /usr/aarch64-linux-gnu build/aarch64/check_shared $(CASES)

cross-windows: export WINEPREFIX = $(abspath build/wine)
cross-windows: export WINEDEBUG = -all
cross-windows: runtime-cases
	$(call build_runtime,windows,-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix)
	wine build/windows/check_api.exe $(CASES)
	wine build/windows/check_shared.exe $(CASES)

# The toolchains of `make wheels` and `make wasm` come from conda-forge, into build/tools.
TOOLS := $(abspath build/tools)
MICROMAMBA = $(or $(shell command -v micromamba),$(error This target needs micromamba on the PATH. It is one program, \
	which `brew install micromamba` or https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html gets))
install_tools = rm -rf $(@D) && $(MICROMAMBA) create -y -p $(@D) --override-channels -c conda-forge $(1)
run_with = $(MICROMAMBA) run -p $(TOOLS)/$(1)
.PRECIOUS: $(TOOLS)/python-%/.ready

# A new GCC with an old glibc. Its specs file would write this folder's path into each wheel.
$(TOOLS)/manylinux/.ready:
	$(if $(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m)),,$(error make wheels is for Linux x86-64; \
		elsewhere run cibuildwheel))
	$(call install_tools,gxx_impl_linux-64=14 sysroot_linux-64=2.17 auditwheel patchelf ccache cmake ninja)
	rm -f $(@D)/lib/gcc/*/*/specs
	touch $@

$(TOOLS)/python-%/.ready:
	$(call install_tools,pip $(if $(filter %t,$*),python-freethreading=$(*:t=),python=$*))
	$(@D)/bin/python -m pip install -q nanobind scikit-build-core
	touch $@

# A manylinux wheel for each Python, in wheelhouse. Each is then tried where there is no compiler.
WHEELS ?= 3.10 3.11 3.12 3.13 3.14 3.14t 3.15
wheels: $(addprefix wheel-,$(WHEELS))

wheel-%: $(TOOLS)/manylinux/.ready $(TOOLS)/python-%/.ready
	rm -rf build/wheels/$*/dist
	MAKEFLAGS= CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) CMAKE_CXX_COMPILER_LAUNCHER=ccache CXX=x86_64-conda-linux-gnu-g++ \
		LDFLAGS="-static-libstdc++ -Wl,--version-script=$(abspath cmake/exports.map)" \
		$(call run_with,manylinux) $(TOOLS)/python-$*/bin/python \
		-m pip wheel -q . --no-deps --no-build-isolation -w build/wheels/$*/dist -C build-dir=build/wheels/$*
	$(call run_with,manylinux) auditwheel repair --plat manylinux_2_17_x86_64 --only-plat \
		-w build/wheels/$*/dist/checked build/wheels/$*/dist/*.whl
	$(TOOLS)/python-$*/bin/python tools/try_packages.py build/wheels/$*/dist/checked/*.whl
	mkdir -p wheelhouse && cp build/wheels/$*/dist/checked/*.whl wheelhouse

$(TOOLS)/emscripten/.ready:
	$(call install_tools,emscripten=4.0.9 cmake ninja typescript)
	touch $@

# The npm package in build/wasm/package, and the playground that holds it in build/wasm/playground.html.
wasm: $(TOOLS)/emscripten/.ready
	$(call run_with,emscripten) emcmake cmake -G Ninja -S . -B build/wasm -DVOCABLE_WERROR=ON
	MAKEFLAGS= EMCC_CORES=$(JOBS) $(call run_with,emscripten) cmake --build build/wasm -j$(JOBS)
	$(call run_with,emscripten) python tools/pack_wasm.py build/wasm

# Needs Chromium, and its driver: Debian's chromium-driver.
wasm-test: wasm runtime-cases
	$(call run_with,emscripten) node --expose-gc tests/wasm/check_module.mjs $(CASES)
	$(BIN)/pip install -q selenium
	$(call run_with,emscripten) $(BIN)/pytest -q tests/wasm/check_*.py
