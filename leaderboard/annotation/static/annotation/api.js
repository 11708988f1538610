// The client of the annotation API.

const REQUEST_TIMEOUT_MS = 30_000;
const RETRYABLE_STATUSES = [0, 401, 403, 408, 429];

export class ApiError extends Error {
  /** `status` is the HTTP status, or 0 without a response. */
  constructor(status, detail) {
    super(detail ?? `The site returned HTTP ${status}.`);
    this.status = status;
  }

  get isRetryable() {
    return this.status >= 500 || RETRYABLE_STATUSES.includes(this.status);
  }
}

export class ApiClient {
  #baseUrl;

  constructor(baseUrl) {
    this.#baseUrl = baseUrl;
  }

  /** Return the decoded response, or null for HTTP 204. Throws ApiError. */
  async sendRequest(method, path, body, { keepalive = false } = {}) {
    // Read for each request, because signing in again in another tab replaces the token.
    const csrfToken = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
    let response, content;
    try {
      response = await fetch(this.#baseUrl + path, {
        method,
        keepalive,
        headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      if (response.status === 204) return null;
      content = response.ok ? await response.json() : await response.json().catch(() => ({}));
    } catch {
      throw new ApiError(0, "The site is unreachable.");
    }
    if (!response.ok) throw new ApiError(response.status, content?.detail);
    return content;
  }
}
