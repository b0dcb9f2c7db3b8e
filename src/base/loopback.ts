/** Whether a host, as a URL spells it, is this machine: the one place where a secret may travel without TLS. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/i.test(host);
}
