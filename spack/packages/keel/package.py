from pathlib import Path

from spack.package import *


class Keel(CMakePackage, CudaPackage, ROCmPackage):
    """Dense and sparse linear algebra on Kokkos: Cholesky, SpMV, block triangular solves and Krylov solvers."""

    # The source is the clone that holds this recipe.
    git = Path(__file__).resolve().parents[3].as_uri()

    license("BSD-3-Clause")  # type: ignore[call-arg]  # Spack's, and not the builtin
    version("main", branch="main")

    variant("openmp", default=True, description="Use Kokkos's OpenMP backend")
    variant("shared", default=True, description="Build shared libraries")
    variant("kokkos-kernels", default=False, description="Let keel::keel bring Kokkos Kernels to its users")
    variant("mpi", default=False, description="Build the distributed module")
    variant("fortran", default=False, description="Build the Fortran module")
    variant("python", default=False, description="Build the Python package")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type=("build", "test"))
    depends_on("cli11@2.1:", type="build")
    depends_on("nlohmann-json@3.11:", type="build")
    depends_on("googletest@1.11: +gmock", type="test")
    depends_on("blas")
    # Spack's default is one thread, and a pool of another kind would fight with Kokkos's.
    for blas in ("acfl", "amdblis", "armpl-gcc", "blis", "intel-oneapi-mkl", "nvpl-blas", "openblas"):
        requires(f"^{blas} threads=openmp", when=f"+openmp ^[virtuals=blas] {blas}")
    depends_on("rocblas", when="+rocm")
    depends_on("mpi", when="+mpi")
    with when("+python"):
        extends("python")
        depends_on("python@3.11:", type=("build", "link", "run"))
        depends_on("py-nanobind@2.5:", type="build")
        depends_on("py-numpy@1.25:", type=("build", "run"))
        depends_on("py-scipy@1.12:", type=("build", "run"))

    depends_on("kokkos@3.4.01:")
    depends_on("kokkos-kernels@3.4.01:", when="+kokkos-kernels")
    depends_on("kokkos +openmp", when="+openmp")
    depends_on("kokkos ~cuda", when="~cuda")
    depends_on("kokkos ~rocm", when="~rocm")
    depends_on("kokkos +cuda_lambda", when="+cuda ^kokkos@:4")
    depends_on("kokkos +wrapper", when="+cuda %gcc")
    for architecture in CudaPackage.cuda_arch_values:
        if int(architecture.rstrip("af")) < 70:
            conflicts(f"cuda_arch={architecture}", when="+cuda", msg="keel needs Volta or a later NVIDIA GPU")
        depends_on(f"kokkos +cuda cuda_arch={architecture}", when=f"+cuda cuda_arch={architecture}")
    for architecture in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos +rocm amdgpu_target={architecture}", when=f"+rocm amdgpu_target={architecture}")
        depends_on(f"rocblas amdgpu_target={architecture}", when=f"+rocm amdgpu_target={architecture}")

    conflicts("+cuda", when="cuda_arch=none", msg="choose a cuda_arch")
    conflicts("+rocm", when="amdgpu_target=none", msg="choose an amdgpu_target")
    conflicts("+cuda +rocm")
    for backend in ("openmptarget", "sycl"):
        conflicts(f"^kokkos +{backend}", msg="keel runs on CUDA, HIP and the host")
    for blas in ("acfl", "amdblis", "armpl-gcc", "blis", "essl", "intel-oneapi-mkl", "nvpl-blas", "openblas"):
        conflicts(f"^[virtuals=blas] {blas} +ilp64", msg="keel calls a BLAS with 32-bit integers")
    conflicts("%gcc@:11", msg="keel needs the std::from_chars of libstdc++ 12")

    @property
    def kokkos_compiler(self) -> str:
        """The compiler that Kokkos asks for."""
        if self.spec.satisfies("+rocm"):
            return str(self.spec["hip"].hipcc)
        if self.spec.satisfies("^kokkos +wrapper"):
            return str(self.spec["kokkos-nvcc-wrapper"].prefix.bin.nvcc_wrapper)
        return str(self.compiler.cxx)

    # Spack runs on Python 3.8, which cannot evaluate this annotation, and puts an import of its own before any other.
    def cmake_args(self) -> "list[str]":
        arguments = [
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("KEEL_FORTRAN", "fortran"),
            self.define_from_variant("KEEL_MPI", "mpi"),
            self.define_from_variant("KEEL_PYTHON", "python"),
            self.define("CMAKE_DISABLE_FIND_PACKAGE_KokkosKernels", self.spec.satisfies("~kokkos-kernels")),
            self.define("KEEL_BUILD_TESTS", self.run_tests),
            self.define("BLAS_LIBRARIES", self.spec["blas"].libs.joined(";")),
        ]
        # Otherwise Spack's own wrapper compiles, with the flags of the target CPU.
        if self.spec.satisfies("+cuda") or self.spec.satisfies("+rocm"):
            arguments.append(self.define("CMAKE_CXX_COMPILER", self.kokkos_compiler))
        return arguments

    @run_after("install")
    def keep_examples(self) -> None:
        cache_extra_test_sources(self, ["examples"])

    def test_solve(self) -> None:
        """Solve a system with the installed command."""
        keel = Executable(self.prefix.bin.keel)
        check_outputs(["converged"], keel("solve", "laplace2d:100", output=str))

    def test_python(self) -> None:
        """Solve a system with the Python package."""
        if not self.spec.satisfies("+python"):
            raise SkipTest("the package is built with +python")
        check = "assert numpy.allclose(keel.solve(2 * scipy.sparse.identity(3), numpy.ones(3)), 0.5)"
        self.spec["python"].command("-c", f"import keel, numpy, scipy.sparse; {check}")

    def test_examples(self) -> None:
        """Build the examples against the installation, and run them."""
        prefixes = [str(spec.prefix) for spec in self.spec.traverse(deptype="link")]
        # A compiled Fortran module serves only the compiler that made it.
        fortran = [self.define("CMAKE_Fortran_COMPILER", self.compiler.fc)] if self.spec.satisfies("+fortran") else []
        cmake = which("cmake", required=True)
        cmake(
            "-S",
            join_path(self.test_suite.current_test_cache_dir, "examples"),
            "-B",
            "examples",
            self.define("CMAKE_PREFIX_PATH", prefixes),
            self.define("CMAKE_CXX_COMPILER", self.kokkos_compiler),
            self.define("BLAS_LIBRARIES", self.spec["blas"].libs.joined(";")),
            *fortran,
        )
        cmake("--build", "examples")
        # Open MPI must be told that a test may run as root, as in a container.
        as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        which("ctest", required=True)("--test-dir", "examples", "--output-on-failure", extra_env=as_root)
