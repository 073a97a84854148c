# Binder's own images stop at Python 3.14. It starts this one as a user of its choosing, in their home folder.
FROM python:3.15-slim
ARG NB_USER=student
ARG NB_UID=1000
COPY . /opt/hpso-core
RUN pip install --no-cache-dir /opt/hpso-core notebook jupyterhub \
    && useradd --create-home --uid ${NB_UID} ${NB_USER}
ENV HOME=/home/${NB_USER}
USER ${NB_USER}
WORKDIR ${HOME}
