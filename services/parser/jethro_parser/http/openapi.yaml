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
