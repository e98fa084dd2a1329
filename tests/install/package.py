"""The Python package as its users call it. Run where kernel.o and square.o are."""

import os
import pickle
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import amdgpu_ld

KERNEL, SQUARE = Path("kernel.o").read_bytes(), Path("square.o").read_bytes()
EXPECTED = Path("by-command").read_bytes()


def link_example(_: object = None) -> bytes:
    return amdgpu_ld.link([KERNEL, SQUARE], args=["-shared"])


class Package(unittest.TestCase):
    def test_every_kind_of_input(self) -> None:
        squares: list[amdgpu_ld.Input] = [
            SQUARE, bytearray(SQUARE), memoryview(SQUARE), ("s.o", SQUARE), Path("square.o")]
        for square in squares:
            self.assertEqual(amdgpu_ld.link(["kernel.o", square], ["-shared"]), EXPECTED)

    def test_an_error_carries_its_messages(self) -> None:
        with self.assertRaises(amdgpu_ld.LinkError) as caught:
            amdgpu_ld.link([("mine.o", KERNEL)], ["-shared", "--no-undefined"])
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual([message[:2] for message in error.messages],
                         [("error", "undefined-symbol")])
        self.assertIn("mine.o", str(error))

    def test_bitcode_is_named(self) -> None:
        with self.assertRaisesRegex(amdgpu_ld.LinkError, "<input 1> is LLVM bitcode"):
            amdgpu_ld.link([KERNEL, b"BC\xc0\xde"], ["-shared"])

    def test_warnings_and_text(self) -> None:
        with self.assertWarnsRegex(amdgpu_ld.LinkWarning, "nowhere"):
            amdgpu_ld.link([KERNEL, SQUARE], ["-shared", "-e", "nowhere"])
        messages: list[amdgpu_ld.Message] = []
        amdgpu_ld.link([], ["--version"], on_message=messages.append)
        self.assertIn(amdgpu_ld.__version__, messages[0].text)

    def test_misuse(self) -> None:
        self.assertRaises(TypeError, amdgpu_ld.link, KERNEL)
        self.assertRaises(TypeError, amdgpu_ld.link, [KERNEL], "-shared")
        self.assertRaises(ValueError, amdgpu_ld.link, [KERNEL], ["-shared\0"])

    def test_threads_and_fork(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(set(pool.map(link_example, range(100))), {EXPECTED})
        child = os.fork()
        if child == 0:
            os._exit(link_example() != EXPECTED)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_the_gil_is_released(self) -> None:
        # The link waits on a pipe, which only another Python thread can fill.
        os.mkfifo("pipe")
        writer = threading.Thread(target=Path("pipe").write_bytes, args=[SQUARE])
        writer.start()
        self.assertEqual(amdgpu_ld.link([KERNEL, "pipe"], ["-shared"]), EXPECTED)
        writer.join()

    def test_it_brings_its_own_libraries(self) -> None:
        maps = Path("/proc/self/maps").read_text()
        self.assertIn("amdgpu_ld/lib/aldelf.so", maps)
        self.assertNotIn("/libelf", maps)


unittest.main(verbosity=0)
