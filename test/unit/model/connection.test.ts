import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { headersFor } from "../../../extension/core/model/headers";
import { type Endpoint, openModel } from "../../../extension/core/model/open";
import { parseModel } from "../../../extension/core/model/spec";
import { completion, json, modelServer, refusal } from "../../support/model-server";

const READY = completion({ content: "ready" });

async function ask(endpoint?: Endpoint) {
  const folders = { root: ".", resolve: String, locate: String };
  const retry = { retries: 0, firstWaitMs: 0 };
  const model = await openModel(parseModel("m", "user"), folders, { endpoint, retry });
  const messages = [{ role: "user" as const, content: "Ready?" }];
  return model.complete({ messages }, new AbortController().signal);
}

function setVariables(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

afterEach(() => void vi.unstubAllEnvs());

describe("headers from the environment", () => {
  const FOR_OPENAI = {
    OPENAI_CUSTOM_HEADERS: "X-Team: secret-team",
    OPENAI_ORG_ID: "secret-organization",
    OPENAI_PROJECT_ID: "secret-project",
    OPENAI_ADMIN_KEY: "secret-admin",
  };

  it("that are OpenAI's go to no other server", async () => {
    const { baseUrl, requests } = await modelServer(READY);
    setVariables({ ...FOR_OPENAI, OPENAI_BASE_URL: baseUrl });
    await ask();
    await ask({ baseUrl });
    expect(JSON.stringify(requests)).not.toContain("secret");
  });

  it("still go to OpenAI", () => {
    setVariables(FOR_OPENAI);
    expect(headersFor("https://api.openai.com/v1", true)).toEqual({
      "OpenAI-Organization": "secret-organization",
      "OpenAI-Project": "secret-project",
      "X-Team": "secret-team",
    });
    expect(headersFor("https://api.openai.com.example/v1", true)).toEqual({});
  });

  it("for a gateway go to OPENAI_BASE_URL alone, and into no message", async () => {
    const other = await modelServer(READY);
    const gateway = await modelServer(
      refusal(401, "secret-token is wrong"),
      json({}, 307, { location: `${other.baseUrl}/chat/completions` }),
    );
    const ENVWRIGHT_MODEL_HEADERS = "Gateway-Auth: Bearer secret-token";
    setVariables({ ENVWRIGHT_MODEL_HEADERS, OPENAI_BASE_URL: gateway.baseUrl });
    await expect(ask()).rejects.toMatchObject({ failure: { detail: "[key] is wrong" } });
    await expect(ask()).rejects.toThrow("307");
    await ask({ baseUrl: other.baseUrl });
    expect(gateway.requests[0]!.headers["gateway-auth"]).toBe("Bearer secret-token");
    expect(JSON.stringify(other.requests)).not.toContain("secret");
  });
});

it.each(["", "/", "/chat/completions"])("calls Azure at deployments/gpt%s", async (end) => {
  const { baseUrl, requests } = await modelServer(READY);
  await ask({ baseUrl: `${baseUrl}/deployments/gpt${end}?api-version=2024-10-21`, apiKey: "k" });
  expect(requests[0]).toMatchObject({
    url: "/v1/deployments/gpt/chat/completions?api-version=2024-10-21",
    headers: { "api-key": "k" },
  });
});

it("is not bound by Node's limit on the wait for headers", async () => {
  const usual = getGlobalDispatcher();
  setGlobalDispatcher(new Agent({ headersTimeout: 1 }));
  onTestFinished(() => setGlobalDispatcher(usual));
  // undici checks its limits twice a second.
  const { baseUrl } = await modelServer((...exchange) => void setTimeout(READY, 1600, ...exchange));
  expect((await ask({ baseUrl })).text).toBe("ready");
});

describe("a proxy", () => {
  it("is asked for a tunnel to an https endpoint, with its password", async () => {
    const asked: unknown[] = [];
    const proxy = http.createServer().on("connect", ({ url, headers }, socket) => {
      asked.push([url, headers["proxy-authorization"], headers.authorization]);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    const { port } = proxy.address() as AddressInfo;
    setVariables({ https_proxy: "", HTTPS_PROXY: `me:secret@127.0.0.1:${port}` });
    const failure = await ask({ baseUrl: "https://models.invalid/v1", apiKey: "k" }).catch(
      (error) => error.failure,
    );
    expect(asked).toEqual([["models.invalid:443", `Basic ${btoa("me:secret")}`, undefined]]);
    expect(failure).toMatchObject({
      code: "model-unreachable",
      detail: expect.stringContaining("403"),
    });
  });

  it("carries plain http, but nothing to this machine", async () => {
    const [proxy, local] = [await modelServer(READY), await modelServer(READY)];
    setVariables({ http_proxy: new URL(proxy.baseUrl).origin, no_proxy: "", NO_PROXY: "" });
    await ask({ baseUrl: "http://models.invalid:8000/v1" });
    await ask({ baseUrl: local.baseUrl });
    expect(proxy.requests).toMatchObject([
      { url: "http://models.invalid:8000/v1/chat/completions" },
    ]);
    expect(local.requests).toHaveLength(1);
  });

  it.each(["[::ffff:7f00:1]", "10.0.0.0/8,127.0.0.0/8"])(
    "is left out by NO_PROXY=%s",
    async (list) => {
      const [proxy, server] = [await modelServer(READY), await modelServer(READY)];
      // The test's own server, spelled so that it does not count as loopback.
      const baseUrl = server.baseUrl.replace("127.0.0.1", "[::ffff:7f00:1]");
      setVariables({ http_proxy: new URL(proxy.baseUrl).origin, no_proxy: "", NO_PROXY: "" });
      await ask({ baseUrl });
      setVariables({ NO_PROXY: list });
      await ask({ baseUrl });
      expect([proxy.requests.length, server.requests.length]).toEqual([1, 1]);
    },
  );

  it("with a bad address is named, without its password", async () => {
    setVariables({ https_proxy: "http://me:secret@" });
    await expect(ask({ baseUrl: "https://models.invalid/v1" })).rejects.toThrow(
      /^HTTPS_PROXY is not the address of a proxy\.$/,
    );
  });
});
