// Calls a Jethro through deepl-node, and prints what came back. Usage: node calls.cjs URL KEY
const deepl = require("deepl-node");

async function main(serverUrl, key) {
  if (!serverUrl.startsWith("http://127.0.0.1:")) throw new Error("the server must be on loopback");
  const client = new deepl.DeepLClient(key, { serverUrl, maxRetries: 0, sendPlatformInfo: false });
  const translate = (text, options) => client.translateText(text, "es", "en-US", options);
  const dictionary = (entries) => ({
    sourceLangCode: "es",
    targetLangCode: "en",
    entries: new deepl.GlossaryEntries({ entries }),
  });

  const markup = { tagHandling: "xml", ignoreTags: ["k", "x"], outlineDetection: false };
  const glossary = await client.createGlossary("Two", "es", "en", dictionary({ casa: "house" }).entries);
  await client.translateDocument("casa.txt", "house.txt", "es", "en-US", { glossary });
  const multilingual = await client.createMultilingualGlossary("Three", [dictionary({ casa: "house" })]);
  await client.updateMultilingualGlossaryDictionary(multilingual, dictionary({ roja: "red" }));
  return {
    texts: (await translate(["La casa", "El <k>perro</k>"], markup)).map((each) => each.text),
    sources: (await client.getSourceLanguages()).map((each) => each.code),
    targets: (await client.getTargetLanguages()).map((each) => each.code),
    glossaryPairs: await client.getGlossaryLanguagePairs(),
    limitReached: (await client.getUsage()).anyLimitReached(),
    entries: (await client.getGlossaryEntries(glossary)).entries(),
    merged: (await translate("La casa roja", { glossary: multilingual })).text,
    formality: await translate("La casa", { formality: "more" }).catch((error) => /formality/.test(error.message)),
  };
}

main(...process.argv.slice(2)).then((found) => console.log(JSON.stringify(found)));
