"""The Python package as its users call it. Run where kernel.o and square.o are."""

import mmap
import os
import pickle
import signal
import subprocess
import threading
import tracemalloc
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import amdgpu_ld
from amdgpu_ld import Option, Script

KERNEL, SQUARE = Path("kernel.o").read_bytes(), Path("square.o").read_bytes()
EXPECTED = Path("by-command").read_bytes()


def link_example(_: object = None) -> bytes:
    return amdgpu_ld.link([KERNEL, SQUARE], args=["-shared"])


def assemble(text: str, cpu: str = "gfx1100") -> bytes:
    command = [str(amdgpu_ld.prefix() / "bin/amdgpu-as"), f"-mcpu={cpu}", "-o", "made.o"]
    subprocess.run(command, input=text.encode(), check=True)
    return Path("made.o").read_bytes()


def by_command(*args: str) -> bytes:
    subprocess.run([amdgpu_ld.prefix() / "bin/amdgpu-ld", *args, "-o", "made"], check=True)
    return Path("made").read_bytes()


class Package(unittest.TestCase):
    def test_every_kind_of_input(self) -> None:
        strided = memoryview(bytes(byte for byte in SQUARE for _ in range(2)))[::2]
        squares: list[amdgpu_ld.Input] = [
            SQUARE,
            bytearray(SQUARE),
            memoryview(SQUARE),
            strided,
            ("s.o", SQUARE),
            Path("square.o"),
        ]
        for square in squares:
            self.assertEqual(amdgpu_ld.link(["kernel.o", square], ["-shared"]), EXPECTED)

    def test_no_buffer_is_copied(self) -> None:
        padded = SQUARE + bytes(8 << 20)
        Path("padded.o").write_bytes(padded)
        with open("padded.o", "rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        buffers: list[amdgpu_ld.Input] = [memoryview(padded), bytearray(padded), memoryview(mapped)]
        tracemalloc.start()
        for buffer in buffers:
            self.assertEqual(amdgpu_ld.link([KERNEL, buffer], ["-shared"]), EXPECTED)
        self.assertLess(tracemalloc.get_traced_memory()[1], 1 << 20)
        tracemalloc.stop()

    def test_options_between_inputs(self) -> None:
        subprocess.run(["ar", "rc", "both.a", "kernel.o", "square.o"], check=True)
        whole: list[amdgpu_ld.Input] = [Option("--whole-archive"), Path("both.a").read_bytes()]
        self.assertEqual(amdgpu_ld.link(whole, ["-shared"]), EXPECTED)
        self.assertNotEqual(amdgpu_ld.link(whole[::-1], ["-shared"]), EXPECTED)

    def test_scripts_in_memory(self) -> None:
        stock = amdgpu_ld.prefix() / "share/amdgpu-ld/ldscripts/shared.ld"
        image = amdgpu_ld.link([Script(stock.read_text()), KERNEL, SQUARE], ["-shared"])
        self.assertEqual(image, by_command("-shared", "-T", str(stock), "kernel.o", "square.o"))
        Path("exports").write_text(text := "{ global: squares*; local: *; };")
        image = amdgpu_ld.link([Script(f"VERSION {{ {text} }}"), KERNEL, SQUARE], ["-shared"])
        expected = by_command("-shared", "--version-script=exports", "kernel.o", "square.o")
        self.assertEqual(image, expected)
        with self.assertRaisesRegex(amdgpu_ld.LinkError, "mine.ld:2:"):
            amdgpu_ld.link([Script("\nx = ;", "mine.ld"), KERNEL])

    def test_an_error_carries_its_messages(self) -> None:
        with self.assertRaises(amdgpu_ld.LinkError) as caught:
            amdgpu_ld.link([("mine.o", KERNEL)], ["-shared", "--no-undefined"])
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual([each[:2] for each in error.messages], [("error", "undefined-symbol")])
        self.assertEqual(error.undefined, ["square"])
        self.assertIn("mine.o", str(error))
        self.assertEqual(link_example(), EXPECTED)

    def test_every_undefined_name(self) -> None:
        names = [f"_Z4f{n:03}v" for n in range(100)]
        with self.assertRaises(amdgpu_ld.LinkError) as caught:
            amdgpu_ld.link_kernels([assemble(f".data\n.quad {', '.join(names * 2)}")])
        self.assertEqual(len(caught.exception.messages), 21)
        self.assertEqual(caught.exception.undefined, names)

    def test_warnings_and_text(self) -> None:
        with self.assertWarnsRegex(amdgpu_ld.LinkWarning, "nowhere") as caught:
            amdgpu_ld.link([KERNEL, SQUARE], ["-shared", "-e", "nowhere"])
        self.assertEqual(caught.filename, __file__)
        messages: list[amdgpu_ld.Message] = []
        amdgpu_ld.link([], ["--version"], on_message=messages.append)
        self.assertIn(amdgpu_ld.__version__, messages[0].text)

    def test_the_simplest_call_says_what_to_pass(self) -> None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            image = amdgpu_ld.link([KERNEL, SQUARE])
        self.assertIn('args=["-shared"]', "".join(str(each.message) for each in caught))
        self.assertEqual(image, by_command("-w", "kernel.o", "square.o"))

    def test_kernels(self) -> None:
        linked = amdgpu_ld.link_kernels([KERNEL, SQUARE])
        self.assertEqual(linked.image, EXPECTED)
        files: list[amdgpu_ld.Input] = [linked.image, "by-command"]
        for [code] in linked.code_objects, *map(amdgpu_ld.inspect, files):
            [kernel] = code.kernels
            self.assertEqual((code.target, kernel["name"]), ("gfx1100", "squares"))
            self.assertEqual([each["kind"] for each in kernel["arguments"]], ["global_buffer"])
        self.assertRaises(amdgpu_ld.LinkError, amdgpu_ld.inspect, EXPECTED[:100])

    def test_prepared_inputs(self) -> None:
        subprocess.run(["ar", "rc", "libsquare.a", "square.o"], check=True)
        data = bytearray(Path("libsquare.a").read_bytes())
        libraries = [amdgpu_ld.Prepared("libsquare.a"), amdgpu_ld.Prepared(("lib.a", data))]
        libraries.append(pickle.loads(pickle.dumps(libraries[1])))
        data.clear()
        os.remove("libsquare.a")
        with ThreadPoolExecutor(4) as pool:
            links = ([KERNEL, library] for library in libraries * 20)
            self.assertEqual(
                {each.image for each in pool.map(amdgpu_ld.link_kernels, links)}, {EXPECTED}
            )
        with self.assertRaisesRegex(amdgpu_ld.LinkError, "did you mean: square"):
            amdgpu_ld.link_kernels([assemble(".data\n.quad sqare"), libraries[0]])
        self.assertRaisesRegex(amdgpu_ld.LinkError, "libsquare", amdgpu_ld.Prepared, "libsquare.a")

    def test_a_compressed_bundle(self) -> None:
        inputs = [assemble(".data\n.long 1", cpu) for cpu in ("gfx90a", "gfx1100")]
        args = ["--offload-arch=gfx90a,gfx1100", "--offload-compress"]
        with self.assertWarnsRegex(amdgpu_ld.LinkWarning, "gfx90a: this target has no kernel"):
            linked = amdgpu_ld.link_kernels([*inputs, KERNEL, SQUARE], args)
        self.assertEqual(linked.image[:4], b"CCOB")
        for found in linked.code_objects, amdgpu_ld.inspect(linked.image):
            counts = {code.target: len(code.kernels) for code in found}
            self.assertEqual(counts, {"gfx90a": 0, "gfx1100": 1})
        with self.assertRaises(amdgpu_ld.LinkError) as caught:
            amdgpu_ld.link_kernels([*inputs, KERNEL], args)
        self.assertEqual(caught.exception.undefined, ["square"])

    def test_misuse(self) -> None:
        self.assertRaises(TypeError, amdgpu_ld.link, KERNEL)
        self.assertRaises(TypeError, amdgpu_ld.link, [KERNEL], "-shared")
        self.assertRaises(ValueError, amdgpu_ld.link, [KERNEL, "a\0"], ["-shared"])
        self.assertEqual(link_example(), EXPECTED)

    def test_threads_and_fork(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(set(pool.map(link_example, range(100))), {EXPECTED})
            child = os.fork()
            if child == 0:
                os._exit(link_example() != EXPECTED)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_ctrl_c_during_a_link(self) -> None:
        # The link waits on a pipe, which another thread can fill only if the GIL is released.
        def interrupt() -> None:
            with open("pipe", "wb") as pipe:
                signal.raise_signal(signal.SIGINT)
                pipe.write(SQUARE)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.mkfifo("pipe")
        writer = threading.Thread(target=interrupt)
        writer.start()
        with self.assertRaises(KeyboardInterrupt):
            amdgpu_ld.link([KERNEL, "pipe"], ["-shared", "-e", "nowhere"])
        writer.join()
        self.assertEqual(link_example(), EXPECTED)

    def test_it_brings_its_own_libraries(self) -> None:
        self.assertNotIn("/libelf", Path("/proc/self/maps").read_text())


unittest.main(verbosity=0)
