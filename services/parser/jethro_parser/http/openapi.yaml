openapi: 3.1.0
info:
  title: Jethro over HTTP
  version: "1"
  description: >-
    Routes that are compatible with LibreTranslate's and DeepL's clients, and Jethro's own. Parameters may come as
    JSON, as a form, or in the query. A server without tokens ignores any that is sent.
security:
  - {}
  - bearer: []
tags:
  - name: LibreTranslate
  - name: DeepL
  - name: Jethro

paths:
  /openapi.json:
    get:
      tags: [Jethro]
      summary: Gives this description.
      security: []
      responses:
        "200":
          description: This description.
          content:
            application/json:
              schema: {type: object, required: [openapi, paths]}
        default: {$ref: "#/components/responses/LibreTranslateError"}

  # LibreTranslate's routes.

  /translate:
    post:
      tags: [LibreTranslate]
      summary: Translates a text, or a list of texts in one job.
      requestBody:
        content:
          application/json: &libre-text
            schema: {$ref: "#/components/schemas/LibreTranslateText"}
          application/x-www-form-urlencoded: *libre-text
      responses:
        "200":
          description: The translation. For a list, each field is a list with an item for each text.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/LibreTranslateTranslation"
                  - $ref: "#/components/schemas/LibreTranslateTranslations"
        default: {$ref: "#/components/responses/LibreTranslateError"}

  /detect:
    post:
      tags: [LibreTranslate]
      summary: Tells which language a text is in, whether or not that language is served.
      requestBody:
        content:
          application/json: &libre-detect
            schema:
              type: object
              required: [q]
              properties:
                q: {type: [string, array], items: {type: string}, description: A list is judged as a whole.}
                format: {type: string, default: text}
                api_key: {type: [string, "null"]}
          application/x-www-form-urlencoded: *libre-detect
      responses:
        "200":
          description: Up to five languages, best first. With no clue it is English, at 0.
          content:
            application/json:
              schema: {type: array, minItems: 1, items: {$ref: "#/components/schemas/LibreTranslateGuess"}}
        default: {$ref: "#/components/responses/LibreTranslateError"}

  /translate_file:
    post:
      tags: [LibreTranslate]
      summary: Translates a file, and answers when it can be downloaded.
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file, source, target]
              properties:
                file: {type: string, contentMediaType: application/octet-stream, description: Its ending names its format.}
                source: {type: string, examples: [en, auto]}
                target: {type: string, examples: [de]}
                format: {type: string, description: "A format's name, in place of the one that the ending gives."}
                glossary: {type: string, description: The name of one of the server's glossaries.}
                api_key: {type: string}
      responses:
        "200":
          description: Where the translation is.
          content:
            application/json:
              schema:
                type: object
                required: [translatedFileUrl, warnings]
                additionalProperties: false
                properties:
                  translatedFileUrl: {type: string, format: uri}
                  warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
        default: {$ref: "#/components/responses/LibreTranslateError"}

  /download_file/{name}:
    get:
      tags: [LibreTranslate]
      summary: Gives a translated file to whoever has its URL, until it expires.
      security: []
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The file, as an attachment.
          content:
            application/octet-stream: {}
        default: {$ref: "#/components/responses/LibreTranslateError"}

  /languages:
    get: &libre-languages
      tags: [LibreTranslate]
      summary: Lists the languages, each with those that it can be translated into.
      security: []
      responses:
        "200":
          description: In the order of their codes. One that is only a target has no targets.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [code, name, targets]
                  additionalProperties: false
                  properties:
                    code: {type: string}
                    name: {type: string}
                    targets: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/LibreTranslateError"}
    post: *libre-languages

  /frontend/settings:
    get:
      tags: [LibreTranslate]
      summary: Tells an app what the server offers.
      security: []
      responses:
        "200":
          description: The settings.
          content:
            application/json:
              schema:
                type: object
                minProperties: 8
                additionalProperties: false
                properties:
                  charLimit: {const: -1}
                  frontendTimeout: {type: integer, description: Milliseconds to wait after a key is typed.}
                  apiKeys: {type: boolean}
                  keyRequired: {type: boolean}
                  suggestions: {const: false}
                  filesTranslation: {const: true}
                  supportedFilesFormat: {type: array, items: {type: string, examples: [.docx]}}
                  language:
                    type: object
                    required: [source, target]
                    additionalProperties:
                      type: object
                      required: [code, name]
                      properties: {code: {type: string}, name: {type: string}}
        default: {$ref: "#/components/responses/LibreTranslateError"}

  /suggest:
    post:
      tags: [LibreTranslate]
      summary: Always refuses, with 403, since the server stores no text.
      security: []
      responses:
        default: {$ref: "#/components/responses/LibreTranslateError"}

  /health:
    get:
      tags: [LibreTranslate]
      summary: Answers while the parser is running.
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {const: ok}}}
        default: {$ref: "#/components/responses/LibreTranslateError"}

  # DeepL's routes.

  /v2/translate:
    post:
      tags: [DeepL]
      summary: Translates texts.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/DeepLTexts"}}
      responses:
        "200":
          description: A translation for each text, in order.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLTranslations"}}
        default: {$ref: "#/components/responses/DeepLError"}
    get:
      tags: [DeepL]
      summary: The same, with the parameters in the query.
      parameters:
        - {name: text, in: query, required: true, schema: {type: string}}
        - {name: target_lang, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: A translation for each text, in order.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLTranslations"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v2/languages:
    get:
      tags: [DeepL]
      summary: Lists the source or the target languages.
      parameters:
        - {name: type, in: query, required: false, schema: {enum: [source, target]}}
      responses:
        "200":
          description: The languages.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLLanguages"}}
        default: {$ref: "#/components/responses/DeepLError"}
    post:
      tags: [DeepL]
      summary: The same, for older clients.
      parameters:
        - {name: type, in: query, required: false, schema: {enum: [source, target]}}
      responses:
        "200":
          description: The languages.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLLanguages"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v3/languages:
    get:
      tags: [DeepL]
      summary: Lists the languages of a resource. One that Jethro lacks has none.
      parameters:
        - {name: resource, in: query, required: true, schema: {type: string, examples: [translate_text, glossary]}}
      responses:
        "200":
          description: The languages.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLLanguagesOfResource"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v2/usage:
    get:
      tags: [DeepL]
      summary: Counts the characters that this parser has translated for the caller since it started.
      responses:
        "200":
          description: The count. The limit stands for none.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLUsage"}}
        default: {$ref: "#/components/responses/DeepLError"}
    post:
      tags: [DeepL]
      summary: The same, for older clients.
      responses:
        "200":
          description: The count. The limit stands for none.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLUsage"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v2/document:
    post:
      tags: [DeepL]
      summary: Starts to translate a file.
      requestBody:
        content:
          multipart/form-data: {schema: {$ref: "#/components/schemas/DeepLUpload"}}
      responses:
        "200":
          description: The document's id and key.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLTicket"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v2/document/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      tags: [DeepL]
      summary: Gives a document's status, once its job has ended or 3 s have passed.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/DeepLDocumentKey"}}
      responses:
        "200":
          description: The status.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLDocumentStatus"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v2/document/{id}/result:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      tags: [DeepL]
      summary: Gives the translated file, once. It is refused with 503 until the file is ready.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/DeepLDocumentKey"}}
      responses:
        "200":
          description: The file.
          content:
            application/octet-stream: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v2/glossary-language-pairs:
    get:
      tags: [DeepL]
      summary: Lists the pairs for which a glossary can be made.
      responses:
        "200":
          description: The pairs. There are none without `--glossary-store`.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLGlossaryPairs"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v2/glossaries:
    post:
      tags: [DeepL]
      summary: Makes a glossary for one pair.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/DeepLNewGlossary"}}
      responses:
        "201":
          description: The glossary.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLGlossary"}}
        default: {$ref: "#/components/responses/DeepLError"}
    get:
      tags: [DeepL]
      summary: Lists the caller's and the operator's glossaries that are for one pair.
      responses:
        "200":
          description: The glossaries.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLGlossaries"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v2/glossaries/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      tags: [DeepL]
      summary: Describes a glossary.
      responses:
        "200":
          description: The glossary.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLGlossary"}}
        default: {$ref: "#/components/responses/DeepLError"}
    delete:
      tags: [DeepL]
      summary: Deletes a glossary.
      responses:
        "204":
          description: It is deleted.
        default: {$ref: "#/components/responses/DeepLError"}

  /v2/glossaries/{id}/entries:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      tags: [DeepL]
      summary: Gives a glossary's entries.
      responses:
        "200":
          description: One to a line.
          content:
            text/tab-separated-values: {schema: {type: string}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v3/glossaries:
    post:
      tags: [DeepL]
      summary: Makes a glossary.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/DeepLNewMultilingualGlossary"}}
      responses:
        "201":
          description: The glossary.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLMultilingualGlossary"}}
        default: {$ref: "#/components/responses/DeepLError"}
    get:
      tags: [DeepL]
      summary: Lists the caller's and the operator's glossaries.
      responses:
        "200":
          description: The glossaries.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLMultilingualGlossaries"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v3/glossaries/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      tags: [DeepL]
      summary: Describes a glossary.
      responses:
        "200":
          description: The glossary.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLMultilingualGlossary"}}
        default: {$ref: "#/components/responses/DeepLError"}
    patch:
      tags: [DeepL]
      summary: Renames a glossary, or merges entries into it.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/DeepLGlossaryChange"}}
      responses:
        "200":
          description: The glossary.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLMultilingualGlossary"}}
        default: {$ref: "#/components/responses/DeepLError"}
    delete:
      tags: [DeepL]
      summary: Deletes a glossary.
      responses:
        "204":
          description: It is deleted.
        default: {$ref: "#/components/responses/DeepLError"}

  /v3/glossaries/{id}/entries:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      tags: [DeepL]
      summary: Gives one dictionary's entries.
      parameters:
        - {name: source_lang, in: query, required: true, schema: {type: string}}
        - {name: target_lang, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: The dictionary, alone in a list.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLGlossaryChange"}}
        default: {$ref: "#/components/responses/DeepLError"}

  /v3/glossaries/{id}/dictionaries:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    put:
      tags: [DeepL]
      summary: Adds or replaces a dictionary.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/DeepLEntries"}}
      responses:
        "200":
          description: The dictionary.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeepLDictionary"}}
        default: {$ref: "#/components/responses/DeepLError"}
    delete:
      tags: [DeepL]
      summary: Deletes a dictionary.
      parameters:
        - {name: source_lang, in: query, required: true, schema: {type: string}}
        - {name: target_lang, in: query, required: true, schema: {type: string}}
      responses:
        "204":
          description: It is deleted.
        default: {$ref: "#/components/responses/DeepLError"}

  # Jethro's own routes, and the page.

  /v1/translate:
    post:
      tags: [Jethro]
      summary: Translates a document or a batch, and streams the pieces with their sentences and warnings.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TranslateRequest"}
      responses:
        "200": {$ref: "#/components/responses/JethroStream"}
        default: {$ref: "#/components/responses/JethroError"}

  /v1/translate/file:
    post:
      tags: [Jethro]
      summary: Translates a file, and streams its progress and its pieces, in base64.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file, request]
              properties:
                file: {contentMediaType: application/octet-stream, description: Its ending gives the default format.}
                request: {$ref: "#/components/schemas/TranslateRequest"}
      responses:
        "200": {$ref: "#/components/responses/JethroStream"}
        default: {$ref: "#/components/responses/JethroError"}

  /v1/languages:
    get:
      tags: [Jethro]
      summary: Lists the languages, each with those that it is translated into.
      responses:
        "200":
          description: As it is now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Languages"}
        default: {$ref: "#/components/responses/JethroError"}

  /v1/formats:
    get:
      tags: [Jethro]
      summary: Lists the formats of documents.
      responses:
        "200":
          description: As it is now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Formats"}
        default: {$ref: "#/components/responses/JethroError"}

  /v1/glossaries:
    get:
      tags: [Jethro]
      summary: Lists the glossaries that a request can name.
      responses:
        "200":
          description: As it is now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ListGlossariesResponse"}
        default: {$ref: "#/components/responses/JethroError"}

  /v1/status:
    get:
      tags: [Jethro]
      summary: Reports the pairs, engines and load of the balancer behind this parser.
      responses:
        "200":
          description: As it is now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/GetStatusResponse"}
        default: {$ref: "#/components/responses/JethroError"}

  /:
    get:
      tags: [Jethro]
      summary: The web page.
      security: []
      responses:
        "200": {description: The page., content: {text/html: {}}}
        "304": {description: It has not changed.}
        default: {$ref: "#/components/responses/JethroError"}

  /page/{folder}/{file}:
    get:
      tags: [Jethro]
      summary: A file of the web page. The names may change in any release.
      security: []
      parameters:
        - {name: folder, in: path, required: true, schema: {type: string}}
        - {name: file, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: The file., content: {text/css: {}, text/javascript: {}, image/svg+xml: {}}}
        "304": {description: It has not changed.}
        default: {$ref: "#/components/responses/JethroError"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: A token from the server's tokens file.}

  responses:
    # LibreTranslate's responses.

    LibreTranslateError:
      description: A refusal. With 429, `Retry-After` says how long to wait.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}

    # DeepL's responses.

    DeepLError:
      description: A refusal. 403 is for a missing or wrong key, and 456 for a caller with too many glossaries.
      content:
        application/json:
          schema: {type: object, required: [message], properties: {message: {type: string}}}

    # Jethro's own responses.

    JethroStream:
      description: One line of JSON for each piece. The last line has `done` or `failure`; without it, pieces are missing.
      content:
        application/x-ndjson:
          schema: {$ref: "#/components/schemas/TranslateStreamResponse"}

    JethroError:
      description: A refusal. With 429, `Retry-After` says how long to wait.
      content:
        application/json:
          schema: {type: object, required: [failure], properties: {failure: {$ref: "#/components/schemas/Failure"}}}

  schemas:
    Warning:
      description: Something that did not stop the job, but that the caller should know.
      type: object
      required: [kind, reason, message, line, start, end]
      properties:
        kind: {type: string, examples: [untranslated]}
        reason: {type: string, examples: [invented]}
        message: {type: string}
        line: {type: integer, description: From 1. It is 0 for the whole text.}
        start: {type: integer, description: "Where the sentence starts in the source, in code points."}
        end: {type: integer}
        key: {type: string, description: "In a message catalogue, the key of the string."}

    # LibreTranslate's schemas.

    LibreTranslateText:
      type: object
      required: [q, source, target]
      properties:
        q: {type: [string, array], items: {type: string}, description: A list can be sent only as JSON.}
        source: {type: string, examples: [en, auto], description: "With `auto`, a list gets one language for all."}
        target: {type: string, examples: [de]}
        format: {type: string, default: text, examples: [text, html]}
        alternatives: {type: integer, minimum: 0, description: How many other translations of a plain text to give.}
        glossary: {type: string, description: The name of one of the server's glossaries.}
        api_key: {type: [string, "null"], description: "The token, in place of the Authorization header."}

    LibreTranslateGuess:
      type: object
      required: [language, confidence]
      additionalProperties: false
      properties:
        language: {type: string}
        confidence: {type: number, minimum: 0, maximum: 100}

    LibreTranslateTranslation:
      type: object
      required: [translatedText, warnings]
      additionalProperties: false
      properties:
        translatedText: &libre-translated {type: string}
        detectedLanguage: &libre-guess {$ref: "#/components/schemas/LibreTranslateGuess"}
        alternatives: &libre-alternatives {type: array, items: {type: string}}
        warnings: &libre-warnings {type: array, items: {$ref: "#/components/schemas/Warning"}}

    LibreTranslateTranslations:
      type: object
      required: [translatedText, warnings]
      additionalProperties: false
      properties:
        translatedText: {type: array, items: *libre-translated}
        detectedLanguage: {type: array, items: *libre-guess}
        alternatives: {type: array, items: *libre-alternatives}
        warnings: {type: array, items: *libre-warnings}

    # DeepL's schemas.

    DeepLTexts:
      type: object
      required: [text, target_lang]
      properties:
        text: {type: array, items: {type: string}}
        source_lang: {type: string, description: Detected for each text if it is absent.}
        target_lang: {type: string}
        tag_handling: {enum: [xml, html]}
        ignore_tags: {type: array, items: {type: string}}
        splitting_tags: {type: array, items: {type: string}}
        non_splitting_tags: {type: array, items: {type: string}}
        outline_detection: {type: boolean}
        split_sentences: {enum: ["0", "1", nonewlines]}
        formality: {enum: [default, prefer_less, prefer_more]}
        model_type: {enum: [latency_optimized, quality_optimized, prefer_quality_optimized]}
        glossary_id: {type: string, description: "A glossary's id, or the name of one of the operator's."}
    DeepLTranslations:
      type: object
      required: [translations]
      properties:
        translations:
          type: array
          items:
            type: object
            required: [text, detected_source_language, billed_characters, warnings]
            properties:
              text: {type: string}
              detected_source_language: {type: string}
              billed_characters: {type: integer}
              model_type_used: {type: string}
              warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
    DeepLLanguages:
      type: array
      items:
        type: object
        required: [language, name]
        properties: {language: {type: string}, name: {type: string}, supports_formality: {const: false}}
    DeepLLanguagesOfResource:
      type: array
      items:
        type: object
        required: [lang, name, usable_as_source, usable_as_target, status, features]
        properties:
          lang: {type: string}
          name: {type: string}
          usable_as_source: {type: boolean}
          usable_as_target: {type: boolean}
          status: {const: stable}
          features: {type: object}
    DeepLUsage:
      type: object
      required: [character_count, character_limit]
      properties: {character_count: {type: integer}, character_limit: {type: integer}}
    DeepLUpload:
      type: object
      required: [file, target_lang]
      properties:
        file: {type: string, format: binary}
        filename: {type: string, description: In place of the file's own name. Its ending names the format.}
        source_lang: {type: string}
        target_lang: {type: string}
        glossary_id: {type: string}
        ignore_tags: {type: string, description: "For XML and HTML, with commas between the names."}
    DeepLTicket:
      type: object
      required: [document_id, document_key, warnings]
      properties:
        document_id: {type: string}
        document_key: {type: string}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
    DeepLDocumentKey: {type: object, required: [document_key], properties: {document_key: {type: string}}}
    DeepLDocumentStatus:
      type: object
      required: [document_id, status, warnings]
      properties:
        document_id: {type: string}
        status: {enum: [queued, translating, done, error]}
        seconds_remaining: {type: integer}
        billed_characters: {type: integer}
        error_message: {type: string}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
    DeepLPair:
      type: object
      required: [source_lang, target_lang]
      properties: {source_lang: {type: string}, target_lang: {type: string}}
    DeepLGlossaryPairs:
      type: object
      required: [supported_languages]
      properties: {supported_languages: {type: array, items: {$ref: "#/components/schemas/DeepLPair"}}}
    DeepLEntries:
      allOf: [{$ref: "#/components/schemas/DeepLPair"}]
      required: [entries]
      properties: {entries: {type: string}, entries_format: {enum: [tsv, csv]}}
    DeepLDictionary:
      allOf: [{$ref: "#/components/schemas/DeepLPair"}]
      required: [entry_count]
      properties: {entry_count: {type: integer}}
    DeepLNewGlossary:
      allOf: [{$ref: "#/components/schemas/DeepLEntries"}]
      required: [name]
      properties: {name: {type: string}}
    DeepLGlossaryChange:
      type: object
      properties:
        name: {type: string}
        dictionaries: {type: array, items: {$ref: "#/components/schemas/DeepLEntries"}}
    DeepLNewMultilingualGlossary:
      allOf: [{$ref: "#/components/schemas/DeepLGlossaryChange"}]
      required: [name, dictionaries]
    DeepLGlossaryIdentity:
      type: object
      required: [glossary_id, name, creation_time]
      properties: {glossary_id: {type: string}, name: {type: string}, creation_time: {type: string, format: date-time}}
    DeepLGlossary:
      allOf: [{$ref: "#/components/schemas/DeepLGlossaryIdentity"}, {$ref: "#/components/schemas/DeepLDictionary"}]
      required: [ready]
      properties: {ready: {const: true}}
    DeepLMultilingualGlossary:
      allOf: [{$ref: "#/components/schemas/DeepLGlossaryIdentity"}]
      required: [dictionaries]
      properties: {dictionaries: {type: array, items: {$ref: "#/components/schemas/DeepLDictionary"}}}
    DeepLGlossaries:
      type: object
      required: [glossaries]
      properties: {glossaries: {type: array, items: {$ref: "#/components/schemas/DeepLGlossary"}}}
    DeepLMultilingualGlossaries:
      type: object
      required: [glossaries]
      properties: {glossaries: {type: array, items: {$ref: "#/components/schemas/DeepLMultilingualGlossary"}}}

    # Jethro's own schemas.

    TranslateRequest:
      description: The JSON form of the message in parser.proto, which describes these fields and the rarer ones.
      type: object
      required: [target]
      properties:
        source: {type: string, default: auto}
        target: {type: string, examples: [de]}
        text: {type: string}
        content: {type: string, contentEncoding: base64}
        batch: {type: object, properties: {texts: {type: array, items: {type: string}}, detectEach: {type: boolean}}}
        format: {type: string, examples: [FORMAT_HTML]}
        includeSentences: {type: boolean}
        alternatives: {type: integer, minimum: 0}
        glossary:
          type: array
          items: {type: object, required: [source], properties: {source: {type: string}, target: {type: string}}}
        glossaryName: {type: string}
        priority: {enum: [PRIORITY_INTERACTIVE, PRIORITY_NORMAL, PRIORITY_BULK]}

    TranslateStreamResponse:
      type: object
      minProperties: 1
      maxProperties: 1
      additionalProperties: false
      properties:
        response: {$ref: "#/components/schemas/TranslateResponse"}
        done: {const: true}
        failure: {$ref: "#/components/schemas/Failure"}

    TranslateResponse:
      description: As in parser.proto. Offsets count code points, and 64-bit numbers are strings.
      type: object
      required: [jobId, source, route, warnings, sentences]
      properties:
        jobId: {type: string}
        text: {type: string}
        content: {type: string, contentEncoding: base64}
        results: {type: array, items: {type: object}, description: Those of a batch.}
        source: {type: string}
        route: {type: array, items: {type: object, required: [source, target]}}
        progress: {type: object, required: [doneCharacters, totalCharacters]}
        warnings: {type: array, items: {type: object, required: [kind, reason, message, line, start, end]}}
        sentences: {type: array, items: {type: object, required: [source, translation, alternatives, alignment]}}

    Failure:
      type: object
      required: [code, message]
      properties:
        code: {type: integer, description: "A gRPC status code, such as 3 for INVALID_ARGUMENT."}
        message: {type: string}
        retryDelay: {type: string, examples: [1.500s]}

    Languages:
      type: object
      required: [languages]
      properties:
        languages:
          type: array
          items:
            type: object
            required: [tag, name, rightToLeft, targets]
            properties:
              tag: {type: string}
              name: {type: string, description: In English.}
              rightToLeft: {type: boolean}
              targets: {type: array, items: {type: string}}

    Formats:
      type: object
      required: [formats]
      properties:
        formats:
          type: array
          items:
            type: object
            required: [format, title, endings, binary]
            properties:
              format: {type: string, description: What a request's `format` takes.}
              title: {type: string}
              endings: {type: array, items: {type: string}}
              binary: {type: boolean, description: Whether it cannot be sent as `text`.}

    ListGlossariesResponse:
      description: As in parser.proto.
      type: object
      required: [glossaries]
      properties:
        glossaries: {type: array, items: {type: object, required: [name, pairs, anyPair, terms]}}

    GetStatusResponse:
      description: As in parser.proto and balancer.proto.
      type: object
      required: [status]
      properties:
        status: {type: object, required: [pairs, manyPairEngines, policy]}
