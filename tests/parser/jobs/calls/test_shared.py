"""Small jobs that share a call, from the parser's link through a real balancer in this process."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import grpc
import pytest
from prometheus_client import REGISTRY

from jethro import JethroError
from jethro.pair import Pair
from jethro.serving.access import Access
from jethro.settings.balancer import BalancerSettings
from jethro.settings.credentials import ServiceCredentials
from jethro.settings.parser import ParserSettings
from jethro.v1 import balancer_pb2, balancer_pb2_grpc, common_pb2, parser_pb2
from jethro_balancer.balancer import Balancer
from jethro_balancer.engines.members import Member
from jethro_balancer.service import BalancerService
from jethro_parser.jobs import balancer_link
from jethro_parser.jobs.calls import shared
from jethro_parser.jobs.pipeline import Caller, Pipeline
from tests.support.standin import shift


@pytest.fixture(autouse=True)
def nothing_expires(monkeypatch):
    monkeypatch.setattr(balancer_link, "ACCEPTANCE_SECONDS", 600)
    monkeypatch.setattr(shared, "RENEWAL_SECONDS", 600)
    monkeypatch.setattr(shared, "LIFE_SECONDS", 600)


class Counting(BalancerService):
    own_calls = 0

    async def TranslateSentences(self, requests, context):  # noqa: N802
        self.own_calls += 1
        await super().TranslateSentences(requests, context)

    async def TranslateJobs(self, requests, context):  # noqa: N802
        self.shared_call = asyncio.create_task(super().TranslateJobs(requests, context))
        await asyncio.wait([self.shared_call])


class Released(Counting):
    async def TranslateJobs(self, _requests, context):  # noqa: N802
        await context.abort(grpc.StatusCode.UNIMPLEMENTED)


class Rig:
    def __init__(self, balancer, service, link):
        self.balancer, self.service, self.link = balancer, service, link

    def open(self, name, timeout=None, words=1):
        job = balancer_pb2.Job(id=name, pair=common_pb2.Pair(source="es", target="en"), words=words)
        return self.link.open(job, timeout)

    async def translate(self, *texts, **options):
        answers = {}
        async with self.open(texts[0], **options) as stream:
            await stream.write([balancer_pb2.SourceSentence(id=index, text=text) for index, text in enumerate(texts)])
            while stream.awaits_answers:
                answers |= {answer.id: answer.text.strip() for answer in await stream.read()}
        return [answers[index] for index in range(len(texts))]

    async def warm_up(self):
        while not self.link._shared_calls.next_ready() or not self.link._acceptances:
            await self.translate("uno")
        self.service.own_calls = 0

    async def until(self, condition):
        async with asyncio.timeout(30):
            while not condition(self.balancer.status().pairs[0]):  # noqa: ASYNC110 - a status has no event
                await asyncio.sleep(0.005)


@asynccontextmanager
async def rig_for(engine, service_class=Counting, **settings):
    balancer = Balancer(BalancerSettings(cache_size=0, slots=2, **settings), ServiceCredentials())
    balancer.set_members({Pair("es", "en"): [Member(engine.url)]}, [])
    server, service = grpc.aio.server(), service_class(balancer, Access())
    balancer_pb2_grpc.add_BalancerServiceServicer_to_server(service, server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    link = balancer_link.BalancerLink(address, ServiceCredentials(), 30, False)
    try:
        yield Rig(balancer, service, link)
    finally:
        await link.close()
        await server.stop(None)
        balancer.close()


def words(number, count=3):
    return ["a" * (number + 1) + "b" * index for index in range(count)]


async def test_small_jobs_get_their_own_answers_and_only_a_large_one_opens_a_call(moses):
    async with rig_for(moses(shift)) as rig:
        await rig.warm_up()
        jobs = [words(number, 300 if number == 7 else number % 4 + 1) for number in range(40)]  # one has two windows
        translations = await asyncio.gather(*(rig.translate(*texts) for texts in jobs))
        assert translations == [shift(texts) for texts in jobs]
        await rig.until(lambda pair: not pair.jobs)
        assert rig.service.own_calls == 0
        await rig.translate("largo", words=balancer_link.SMALL_JOB_WORDS + 1)
        assert rig.service.own_calls == 1


@pytest.mark.parametrize("ending", ["cancelled", "late"])
async def test_a_job_that_ends_early_leaves_the_queue_and_the_others_go_on(moses, ending):
    engine = moses(shift)
    async with rig_for(engine) as rig:
        await rig.warm_up()
        engine.freeze()
        other = asyncio.create_task(rig.translate("otro", "más"))
        await rig.until(lambda pair: pair.running_sentences == 2)
        if ending == "late":
            with pytest.raises(JethroError, match="DEADLINE_EXCEEDED"):
                await rig.translate("nunca", timeout=0.05)
        else:
            job = asyncio.create_task(rig.translate("nunca"))
            await rig.until(lambda pair: pair.queued_sentences == 1)
            job.cancel()
        await rig.until(lambda pair: (pair.jobs, pair.queued_sentences) == (1, 0))
        engine.thaw()
        assert (await other, "nunca" in engine.texts) == (["otroo", "máso"], False)


async def test_a_refusal_reaches_only_its_job_and_a_finished_job_has_freed_its_place(moses):
    async with rig_for(moses(shift), max_caller_jobs=1) as rig:
        await rig.warm_up()
        for _ in range(20):
            await rig.translate("uno")
        first, second = await asyncio.gather(rig.translate("uno"), rig.translate("dos"), return_exceptions=True)
        assert (first, second.code, second.retry_delay) == (["unoo"], grpc.StatusCode.RESOURCE_EXHAUSTED, 1)
        assert rig.service.own_calls == 0


@pytest.mark.parametrize(
    ("limits", "waits"),
    [({}, False), ({"max_jobs": 20}, True), ({"max_caller_jobs": 20}, True), ({"max_caller_words": 20}, True)],
)
async def test_in_a_crowd_a_job_waits_for_its_end_only_where_places_are_scarce(moses, limits, waits):
    def ended():
        return REGISTRY.get_sample_value("jethro_ended_jobs_total", {"pair": "es-en", "code": "OK"})

    async with rig_for(moses(shift), **limits) as rig, AsyncExitStack() as crowd:
        await rig.warm_up()
        for number in range(10):
            await crowd.enter_async_context(rig.open(f"idle {number}"))
        before = ended()
        await rig.translate("uno")
        assert ended() - before == waits
        await rig.until(lambda pair: pair.jobs == 10)
        assert ended() - before == 1


async def test_a_second_step_is_refused_as_it_opens(moses):
    async with rig_for(moses(shift), max_caller_jobs=1) as rig:
        await rig.warm_up()
        async with rig.open("route"):
            with pytest.raises(JethroError, match="RESOURCE_EXHAUSTED"):
                await rig.open("route").__aenter__()


async def test_text_for_another_kind_of_engine_never_reaches_this_one(moses):
    engine = moses(shift)
    async with rig_for(engine) as rig:
        await rig.warm_up()
        rig.link._acceptances["es", "en"][0].engine_kind = common_pb2.ENGINE_KIND_NEURAL
        with pytest.raises(balancer_link.StaleAcceptanceError, match="UNAVAILABLE: the pair changed to another kind"):
            await rig.translate("crudo")
        assert (await rig.translate("dos"), "crudo" in engine.texts) == (["doso"], False)


async def test_a_document_that_was_prepared_for_another_kind_of_engine_is_prepared_again(moses):
    engine = moses(shift)
    async with rig_for(engine) as rig:
        pipeline = Pipeline(rig.link, ParserSettings())
        await rig.warm_up()
        rig.link._acceptances["es", "en"][0].engine_kind = common_pb2.ENGINE_KIND_NEURAL
        request = parser_pb2.TranslateRequest(text="Dos, tres.", source="es", target="en")
        response = await pipeline.run(request, request.ByteSize(), Caller("test"), None, None)
        assert (response.text, engine.texts[-1]) == ("Doso, treso.", "dos , tres .")


async def test_a_job_that_has_waited_for_an_engine_in_vain_is_not_told_to_start_again(moses):
    engine = moses(shift)
    async with rig_for(engine, engine_wait=0.5) as rig:
        await rig.warm_up()
        engine.kill()
        with pytest.raises(JethroError, match="UNAVAILABLE: no es-en engine has been ready") as failure:
            await rig.translate("nunca")
        assert (failure.type, rig.service.own_calls) == (JethroError, 0)


async def test_the_jobs_of_a_lost_call_move_to_calls_of_their_own(moses):
    engine = moses(shift)
    async with rig_for(engine) as rig:
        await rig.warm_up()
        engine.freeze()
        jobs = asyncio.gather(*(rig.translate(*words(number)) for number in range(5)))
        await rig.until(lambda pair: pair.jobs == 5)
        rig.service.shared_call.cancel()
        await rig.until(lambda _: rig.service.own_calls == 5)
        engine.thaw()
        assert await jobs == [shift(words(number)) for number in range(5)]


async def test_an_old_call_ends_after_its_last_job(moses):
    async with rig_for(moses(shift)) as rig:
        await rig.warm_up()
        async with rig.open("slow") as stream:
            rig.link._shared_calls.next_ready()._grow_old()
            await stream.write([balancer_pb2.SourceSentence(text="uno")])
            assert (await stream.read())[0].text.strip() == "unoo"
        await rig.service.shared_call
        assert rig.service.own_calls == 0


async def test_a_balancer_without_shared_calls_gets_a_call_for_each_job(moses):
    async with rig_for(moses(shift), Released) as rig:
        assert [await rig.translate("uno") for _ in range(10)] == [["unoo"]] * 10
        assert rig.service.own_calls == 10


async def test_no_call_is_shared_until_every_balancer_takes_one(moses):
    class OneOld(Counting):
        """Stands for several balancers, of which the next call reaches an old one if `is_old`."""

        is_old = False

        async def TranslateJobs(self, requests, context):  # noqa: N802
            await (Released if self.is_old else Counting).TranslateJobs(self, requests, context)

    async with rig_for(moses(shift), OneOld) as rig:
        calls = rig.link._shared_calls
        calls.balancers = 2
        await rig.warm_up()
        rig.service.is_old = True
        calls._renew()
        await calls._calls[0].task
        assert (await rig.translate("uno"), rig.service.own_calls) == (["unoo"], 1)
        rig.service.is_old = False
        for _ in range(2 * calls.balancers):
            calls._renew()
        await rig.until(lambda _: calls.next_ready())
        assert (await rig.translate("dos"), rig.service.own_calls) == (["doso"], 1)
