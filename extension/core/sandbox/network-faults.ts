const NETWORK_FAULT =
  /Temporary failure (in name resolution|resolving)|Could not resolve (host|proxy)|Name or service not known|Network is unreachable|unable to resolve host|getaddrinfo (ENOTFOUND|EAI_AGAIN)|dns error|no such host|network \w+ not found/i;

/** The line of a log that shows a failed attempt to reach the internet. */
export function networkFaultIn(log: string): string | undefined {
  return log
    .split("\n")
    .find((line) => NETWORK_FAULT.test(line))
    ?.trim();
}
