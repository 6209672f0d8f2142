import asyncio

from jethro.v1 import parser_pb2
from jethro_parser.jobs.glossaries import Glossaries
from jethro_parser.sentence.terms import Glossary


class Compiler:
    def __init__(self, kept_bytes=1 << 20):
        self.glossaries, self.compiled, self.go = Glossaries(kept_bytes), [], asyncio.Event()

    def get(self, word, caller="a"):
        async def compile_it():
            self.compiled.append(word)
            await self.go.wait()
            return Glossary([parser_pb2.Term(source=word)])

        return asyncio.create_task(self.glossaries.get(caller, word.encode(), compile_it))


async def test_jobs_share_one_compiling_and_carry_on_if_its_job_is_cancelled():
    compiler = Compiler()
    first, *rest = [compiler.get("casa") for _ in range(30)]
    await asyncio.sleep(0)
    first.cancel()
    await asyncio.wait([first])
    compiler.go.set()
    assert len({*await asyncio.gather(*rest), await compiler.get("casa", caller="b")}) == 1
    assert compiler.compiled == ["casa", "casa"]


async def test_the_glossary_that_was_used_longest_ago_makes_room():
    compiler = Compiler(kept_bytes=4000)
    compiler.go.set()
    for word in "abacab":
        await compiler.get(word)
    assert compiler.compiled == list("abcb")
