FROM python:3.11-slim
WORKDIR /app
COPY requirements.txt .
# The CPU build of torch first, or pip brings gigabytes of CUDA libraries.
RUN pip install --no-cache-dir --no-deps --index-url https://download.pytorch.org/whl/cpu "$(grep '^torch==' requirements.txt)" \
    && pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . && useradd --create-home causalda && install -d -o causalda /data
USER causalda
ENV CAUSALDA_HOME=/data STREAMLIT_SERVER_HEADLESS=true
EXPOSE 8501
# Visitors are kept apart. `docker logs` shows the owner's link.
CMD ["causalda", "app", "--host", "0.0.0.0", "--port", "8501"]
