from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from jethro.transport.address import Address
from tests.support.services import ES_EN, free_port
from tests.support.standin import shift


def test_warnings_are_counted_by_reason_on_the_one_port_of_a_local_service(serve, moses):
    address = Address("127.0.0.1", free_port())
    client = serve(moses(shift), metrics=address)
    client.translate("La casa es grande. Merci beaucoup pour votre aide. Das Paket ist nie angekommen.", **ES_EN)
    with urlopen(f"http://{address}/metrics") as page:
        families = {each.name: each for each in text_string_to_metric_families(page.read().decode())}
    counts = {sample.labels["reason"]: sample.value for sample in families["jethro_warnings"].samples}
    assert (counts["other_language"], counts["invented"], sum(counts.values())) == (2, 0, 2)
    assert "jethro_sentences" in families
