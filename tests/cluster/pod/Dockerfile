# Jethro's image, with a model and the programs that the tests run in pods.
ARG JETHRO_IMAGE
FROM ${JETHRO_IMAGE}
COPY model /tests/model
COPY *.py /tests/
