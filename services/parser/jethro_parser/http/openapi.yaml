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
