import { once } from "node:events";
import net from "node:net";

/**
 * Passes connections on. A socket file is in reach of every network namespace, so two relays lead
 * from one into another.
 * @param {net.ListenOptions} from @param {net.NetConnectOpts} to
 */
export async function relay(from, to) {
  /** @type {Set<net.Socket>} */
  const open = new Set();
  const server = net.createServer({ noDelay: true }, (near) => {
    const far = net.connect(to).setNoDelay();
    open.add(near);
    near.on("error", () => undefined).on("close", () => (open.delete(near), far.end()));
    far.on("error", () => undefined).on("close", () => near.end());
    near.pipe(far).pipe(near);
  });
  await once(server.listen(from), "listening");
  const cut = () => open.forEach((socket) => socket.destroy());
  return {
    port: /** @type {net.AddressInfo} */ (server.address()).port,
    /** Drops the connections that are open now. */
    cut,
    close() {
      server.close();
      cut();
    },
  };
}
