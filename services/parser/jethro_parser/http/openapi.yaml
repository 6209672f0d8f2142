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
  # LibreTranslate's routes.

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

    # LibreTranslate's schemas.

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
