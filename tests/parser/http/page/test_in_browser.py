"""The page, in Chromium. These are one module so that they share a browser and a server."""

import json
import re
import string
import zipfile

import pytest
from playwright.sync_api import expect

from jethro.formats import FORMATS
from tests.parser.http.page.tab import Tab
from tests.support.services import numbered, shifted
from tests.support.shared import ROOT

MARKUP = '<img src=x onerror="alert(1)">'
LETTERS = " ".join(string.ascii_lowercase)


def test_typing_is_detected_translated_copied_and_swapped(tab):
    tab.choose("auto", "pt")
    translation = tab.translate("The library opens on Monday.\n\nIt has many books.")
    assert re.fullmatch(r"A biblioteca .*\.\n\n.* livros\.", translation)
    expect(tab.page.locator("#source-language option:checked")).to_have_text("English (detected)")
    assert tab.copy_text() == translation

    tab.button("Swap languages").click()
    expect(tab.source).to_have_value(translation)
    assert tab.translation().startswith("The library")
    tab.button("Clear").click()
    expect(tab.target).to_be_empty()
    tab.page.reload()
    expect(tab.page.get_by_label("Translate from")).to_have_value("pt")


def test_a_translation_streams_in_and_cannot_be_copied_until_it_is_whole(tab, site):
    tab.choose("es", "en")
    tab.source.fill("La casa es grande.\n\nAhora espera.")
    expect(tab.target).to_have_text("Lao casao eso grandeo.")
    expect(tab.copy).to_be_disabled()
    site.proceed.set()
    assert tab.translation() == "Lao casao eso grandeo.\n\nAhorao esperao."


def test_stale_text_is_dimmed_then_removed_and_a_late_answer_never_shows(tab, site):
    tab.choose("es", "en")
    tab.translate("La casa.")
    state_after_typing = """(source) => {
        source.value = "Ahora espera.";
        source.dispatchEvent(new InputEvent("input"));
        return [document.querySelector("#target.stale").inert, document.querySelector("#copy").disabled];
    }"""
    assert tab.source.evaluate(state_after_typing) == [True, True]
    expect(tab.page.get_by_text("Still working")).to_be_visible()
    expect(tab.target).to_be_empty()
    with tab.page.expect_event("requestfailed"):
        tab.source.fill("El perro.")
    site.proceed.set()
    assert tab.translation() == "Elo perroo."


def test_a_text_in_the_target_language_is_offered_another(tab):
    tab.choose("auto", "en")
    tab.translate("The library opens on Monday, and it has many books.")
    expect(tab.page.locator("#hint")).to_have_text("Already in that language.")
    tab.button("Translate into Portuguese").click()
    assert tab.translation().startswith("A biblioteca")


def test_the_panes_stay_level_though_the_translation_is_longer(tab):
    tab.choose("es", "en")
    tab.translate(f"La {'y ' * 40}casa.\n\n" * 30)
    for scrolled, other in [("#target", "#mirror"), ("#mirror", "#target")]:
        for index in (25, 5):
            tab.page.locator(f"{scrolled} .sentence").nth(index).evaluate("s => s.scrollIntoView({block: 'center'})")
            expect(tab.page.locator(f"{other} .sentence").nth(index)).to_be_in_viewport()


def test_aligned_words_light_up_from_either_pane_after_astral_characters(tab):
    tab.choose("en", "pt")
    tab.translate("Hello 😀😀😀.\n\nThe 😀😀 library has many books today.")
    tab.point_at("#mirror", "books")
    assert tab.lit_words() == ["books", "livros"]
    tab.point_at("#target", "biblioteca")
    assert tab.lit_words() == ["library", "biblioteca"]
    tab.page.mouse.move(0, 0)
    assert tab.lit_words() == []


def test_copying_works_without_the_clipboard_api_as_over_plain_http(tab):
    tab.choose("es", "en")
    tab.translate("El gato.")
    tab.page.evaluate("window.clipboard = navigator.clipboard; delete Navigator.prototype.clipboard")
    tab.copy.click()
    assert tab.page.evaluate("window.clipboard.readText()") == "Elo gatoo."


def test_words_are_found_among_markup_which_an_alternative_may_not_replace(tab):
    tab.choose("es", "en")
    tab.page.get_by_label("Read the text as").select_option("FORMAT_HTML")
    assert tab.translate('<p class="la">la <b>casa</b>\n  grande</p>').startswith('<p class="la">lao <b>casao</b>')
    assert tab.page.locator("#mirror .sentence").text_content() == "la <b>casa</b>\n  grande"
    tab.click_on("grandeo")
    assert tab.lit_words() == ["grande", "grandeo"]
    expect(tab.page.locator("#alternatives")).to_have_text("Only plain text has alternatives.")


def test_an_alternative_is_chosen_by_keyboard_and_outlasts_an_edit(tab):
    tab.choose("en", "pt")
    first = tab.translate("The library opens on Monday.")
    for key in ("Tab", "Tab", "Tab", "ArrowRight", "ArrowRight"):  # the format, Clear, the sentence, and two words
        tab.page.keyboard.press(key)
    assert tab.lit_words() == ["library", "biblioteca"]
    tab.page.keyboard.press("Enter")
    other = tab.page.locator("#alternatives button").nth(1).get_attribute("aria-label")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        tab.page.keyboard.press(key)
    assert tab.translation() == other != first
    expect(tab.button(other)).to_be_focused()
    assert tab.translate("Good morning. The library opens on Monday.") == f"Bom dia. {other}"
    assert tab.copy_text() == f"Bom dia. {other}"


@pytest.mark.parametrize(
    ("text", "present", "shown"),
    [
        ("The big dog sleeps.", "The old dog sleeps.", "The <b>big</b> dog sleeps."),
        ("We cancel the trip.", "We call off the trip.", "We <b>cancel </b>the trip."),
        ("It is open.", "It is not open.", "It is <del>not </del>open."),
        (f"{LETTERS} cat {LETTERS}", f"{LETTERS} dog {LETTERS}", " … x y z <b>cat</b> a b c … "),
        (LETTERS, LETTERS, "a b c … x y z"),
    ],
)
def test_an_alternative_shows_what_differs(page, text, present, shown):
    show = """async (texts) => {
        const { showDifferences } = await import("./page/text/differences.js");
        return showDifferences(...texts, "en").map((node) => node.outerHTML ?? node).join("");
    }"""
    assert page.evaluate(show, [text, present]) == shown


def test_a_term_is_added_on_the_spot_and_laid_over_a_named_glossary(tab):
    tab.choose("en", "pt")
    tab.translate("The library has many books.")
    tab.click_on("livros")
    form = tab.page.locator("#inspector-term")
    expect(form.get_by_label("Term")).to_have_value("books")
    form.get_by_label("Its translation").fill("volumes")
    tab.page.keyboard.press("Enter")
    assert "volumes" in tab.translation()
    tab.page.get_by_label("Shared glossary").select_option("library")
    assert re.search("mediateca.*volumes", tab.translation())

    tab.page.reload()
    tab.button("Remove books").click()
    assert "livros" in tab.translate("The library has many books.")


def test_a_warning_is_on_its_sentence_with_its_reason(tab):
    tab.choose("es", "en")
    tab.translate(f"La casa {'😀' * 30}.\n\nEstá roto.\n\nEl perro.")
    expect(tab.page.locator(".warned")).to_have_text(["Está roto.", "Está roto."])
    warning = tab.page.get_by_label("Warnings").get_by_role("listitem")
    expect(warning).to_have_text(re.compile(r"Left untranslated\. .*engine.*“Está roto\.”"))
    warning.get_by_role("button").click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("Left untranslated.")
    tab.translate("El perro.")
    expect(warning).to_have_count(0)


def test_users_text_stays_text(tab):
    tab.choose("es", "en")
    assert MARKUP in tab.translate(f"La casa {MARKUP}.\n\nEstá roto {MARKUP}.")
    tab.button("Add a term").click()
    tab.page.keyboard.type(f"{MARKUP}\n")
    expect(tab.page.get_by_label("Your terms")).to_contain_text(MARKUP)
    tab.open_view("Files")
    tab.add_file(f"{MARKUP}.txt", "La casa.")
    expect(tab.page.locator(".file")).to_contain_text(re.compile(f"{re.escape(MARKUP)}.*Done"))
    expect(tab.page.locator("main img")).to_have_count(0)


def test_a_file_dropped_anywhere_is_translated_and_downloaded(tab):
    tab.choose("es", "en")
    drop = """(text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "niño.md"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    tab.page.evaluate(drop, "# El niño\n\nEstá roto.\n")
    assert tab.download("niño.en.md").decode() == "# Elo niñoo\n\nEstá roto.\n"
    expect(tab.page.get_by_text("Line 3")).to_be_visible()


def test_a_binary_file_arrives_intact_and_a_refused_one_is_explained(tab, tmp_path):
    tab.choose("en", "pt")
    tab.open_view("Files")
    expect(tab.page.locator("#file-formats")).to_contain_text("DOCX")
    named = re.split(", (?:and )?", tab.page.locator("#file-formats").text_content())
    assert set(named) == {each.title for each in FORMATS}
    tab.page.set_input_files("#file-input", ROOT / "examples/documents/library.docx")
    (saved := tmp_path / "library.docx").write_bytes(tab.download("library.pt.docx"))
    with zipfile.ZipFile(saved) as archive:
        assert "biblioteca" in archive.read("word/document.xml").decode().lower()
    tab.add_file("tool.py", "print(1)")
    expect(tab.failure).to_have_text("This cannot be translated This is source code, which Jethro cannot translate.")


def test_advice_for_the_command_line_is_reworded(tab):
    tab.choose("auto", "en")
    tab.source.fill("Guten Morgen, wie geht es Ihnen heute an diesem schönen Tag?")
    expect(tab.failure).to_contain_text("in German, which this server cannot translate into the chosen language.")
    tab.choose("es", "en")
    tab.open_view("Files")
    tab.add_file("a.txt", "El niño está aquí.", encoding="cp1252")
    expect(tab.page.get_by_text("save the file as UTF-8")).to_be_visible()


def test_a_file_shows_progress_and_cancelling_ends_its_job(tab, site):
    tab.choose("es", "en")
    tab.open_view("Files")
    tab.add_file("a.txt", f"{numbered(3)}Ahora espera un poco.\n")
    expect(tab.page.locator(".file")).to_contain_text(re.compile("Spanish → English .* 7[0-9]%"))
    tab.open_view("Status")
    expect(tab.page.locator("#queue-tile")).to_contain_text("in 1 job")
    expect(tab.page.get_by_role("row", name="Spanish → English")).to_contain_text(re.compile("Ready.*1 of.*Moses"))
    expect(tab.page.locator("#engines-tile")).to_contain_text("4 of 4")

    tab.open_view("Files")
    tab.button("Cancel a.txt").click()
    tab.open_view("Status")
    expect(tab.page.locator("#queue-tile")).to_contain_text("in 0 jobs")
    site.proceed.set()
    tab.open_view("Files")
    tab.button("Start again a.txt").click()
    assert tab.download("a.en.txt").decode() == f"{shifted(3)}Ahorao esperao uno pocoo.\n"


def test_a_token_is_asked_for_and_kept_only_for_the_tab_unless_wanted(tab, site):
    tab.page.evaluate("sessionStorage.clear()")
    tab.page.reload()
    tab.source.fill("La casa es grande, y tiene un jardín.")
    for title, token in [("This server needs a token", "wrong"), ("The token was not accepted", f" {site.token} ")]:
        expect(tab.failure).to_contain_text(title)
        tab.button("Enter a token").click()
        tab.page.keyboard.type(f"{token}\n")
    assert tab.translation().startswith("Lao casao")
    expect(tab.failure).to_have_count(0)
    assert site.token not in tab.page.evaluate("JSON.stringify(localStorage)")


def test_each_failure_on_the_way_is_explained_and_leaves_no_text(tab):
    def stream(*lines):
        piece = {"text": "Half", "progress": {"doneCharacters": "1"}, "source": "es"}
        response = piece | {"route": [], "sentences": [], "warnings": []}
        body = "".join(json.dumps(line) + "\n" for line in ({"response": response}, *lines))
        return lambda route: route.fulfill(content_type="application/x-ndjson", body=body)

    busy = {"failure": {"code": 8, "message": "the queue is full", "retryDelay": "1.500s"}}
    faults = {
        "The server cannot be reached": lambda route: route.abort(),
        "The connection was lost": stream(),
        "The server cannot translate right now No engine.": stream({"failure": {"code": 14, "message": "no engine"}}),
        "The server is busy The queue is full. Wait 2 seconds.": lambda route: route.fulfill(status=429, json=busy),
        "HTTP status 502": lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"),
        "HTTP status 200": lambda route: route.fulfill(content_type="text/html", body="<h1>Sign in</h1>"),
    }
    tab.choose("es", "en")
    tab.translate("La casa.")
    for explanation, fault in faults.items():
        with tab.page.route("**/v1/translate", fault):
            tab.source.fill("El perro.")
            expect(tab.failure).to_contain_text(explanation)
        expect(tab.target).to_be_empty()
        expect(tab.copy).to_be_disabled()
    tab.button("Try again").click()
    assert tab.translation() == "Elo perroo."


def test_it_works_under_a_path_prefix_and_loads_nothing_else(browser, site):
    prefix, asked = f"{site.url}tools/jethro/", []

    def strip_prefix(route):
        asked.append(route.request.url)
        route.fulfill(response=route.fetch(url=route.request.url.replace(prefix, site.url)))

    with browser.new_page() as page:
        page.route("**", strip_prefix)
        page.goto(prefix)
        tab = Tab(page)
        tab.button("Enter a token").click()
        page.keyboard.type(f"{site.token}\n")
        tab.choose("es", "en")
        assert tab.translate("La casa.") == "Lao casao."
        page.unroute_all(behavior="ignoreErrors")
    assert [url for url in asked if not url.startswith(prefix)] == []


def test_right_to_left_text_runs_so_and_the_arrow_keys_follow_it(tab):
    tab.choose("en", "he")
    assert tab.translate("Good morning") == "בוקר טוב"
    expect(tab.target).to_have_css("direction", "rtl")
    expect(tab.target).to_have_attribute("lang", "he")
    expect(tab.button("Swap languages")).to_be_disabled()
    tab.button("בוקר טוב").press("ArrowLeft")
    assert tab.lit_words() == ["Good", "בוקר"]
    tab.choose("es", "he")
    tab.translate("La casa.")
    expect(tab.page.get_by_text("Translated through English.")).to_be_visible()


def test_every_view_fits_a_phone_in_the_dark(tab):
    tab.page.set_viewport_size({"width": 320, "height": 640})
    tab.page.emulate_media(color_scheme="dark")
    assert max(map(int, re.findall(r"\d+", tab.page.evaluate("getComputedStyle(document.body).backgroundColor")))) < 64
    tab.choose("es", "en")
    tab.translate(f"La casa {'x' * 80}.\n\nEstá roto, y no se puede arreglar hoy, ni mañana, ni nunca.")
    assert tab.target.bounding_box()["y"] > tab.source.bounding_box()["y"]
    tab.button("Add a term").click()
    tab.page.locator("#target .warned").click()
    assert not tab.overflows()
    tab.open_view("Files")
    tab.add_file(f"{'x' * 80}.txt", "La casa.")
    expect(tab.page.locator(".file")).to_contain_text("Done")
    assert not tab.overflows()
    tab.open_view("Status")
    expect(tab.page.get_by_role("table")).to_be_visible()
    assert not tab.overflows()
