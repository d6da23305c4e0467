// Internet access for single containers. On Docker's default bridge they could reach each other. A
// network for each would cost time and, past some thirty, run out of addresses. So they share one whose
// containers the engine's firewall keeps apart.
import type Docker from "dockerode";
import { EnvwrightError, messageOf } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { httpStatus, unlessAbsent } from "./connection";
import { LABELS } from "./owner";

const SHARED_NETWORK = "envwright-episodes";

const INTER_CONTAINER_TRAFFIC = "com.docker.network.bridge.enable_icc";
const MASQUERADES = "com.docker.network.bridge.enable_ip_masquerade";
const MTU = "com.docker.network.driver.mtu";

export const OUT_OF_ADDRESSES = /address pools? (have been fully subnetted|among the defaults)/;

export function outOfAddresses(): EnvwrightError {
  return new EnvwrightError(
    "out-of-addresses",
    "Docker has no address range left for another network.",
    'Remove unused networks, as "docker network prune" does, or widen default-address-pools in the engine\'s daemon.json.',
    { action: { kind: "clean" } },
  );
}

interface ChosenNetwork {
  name: string;
  /** Why its containers can reach each other, if they can. */
  whyNotIsolated?: string;
}

/** The network through which an engine's containers reach the internet. */
export class Bridge {
  private choice?: Promise<ChosenNetwork>;

  constructor(
    private readonly docker: Docker,
    private readonly standard: Docker.NetworkInspectInfo,
  ) {}

  /** Makes the shared network if need be, before Compose projects can take all the addresses. */
  async prepare(operation: Operation): Promise<void> {
    const { whyNotIsolated } = await this.choose();
    const message = `Episodes that are online can reach each other on this engine: ${whyNotIsolated ?? ""}.`;
    if (whyNotIsolated) operation.report({ type: "note", message });
  }

  /** Calls `use` with the network's name, and once more if `clean` has removed it meanwhile. */
  async withNetwork<T>(use: (name: string) => Promise<T>): Promise<T> {
    const choice = this.choose();
    try {
      return await use((await choice).name);
    } catch (error) {
      if (!/network \S+ not found/.test(messageOf(error))) throw error;
      if (this.choice === choice) this.choice = undefined;
      return use((await this.choose()).name);
    }
  }

  private choose(): Promise<ChosenNetwork> {
    return (this.choice ??= this.findOrCreate().catch((error: unknown) => {
      this.choice = undefined;
      throw error;
    }));
  }

  private async findOrCreate(): Promise<ChosenNetwork> {
    const { Name: name, Options: options = {} } = this.standard;
    if (options[INTER_CONTAINER_TRAFFIC] === "false") return { name };
    // Without this option the engine writes no firewall rules. Our network would then neither isolate
    // its containers nor give them internet access.
    if (options[MASQUERADES] !== "true")
      return { name, whyNotIsolated: "its iptables or ip-masq option is off" };
    try {
      const isThere = await unlessAbsent(this.docker.getNetwork(SHARED_NETWORK).inspect());
      if (!isThere) {
        await this.docker.createNetwork({
          Name: SHARED_NETWORK,
          CheckDuplicate: true,
          Labels: { [LABELS.shared]: "true" },
          Options: { [INTER_CONTAINER_TRAFFIC]: "false", [MTU]: options[MTU] ?? "1500" },
        });
      }
    } catch (error) {
      if (messageOf(error).includes("cannot restrict inter-container communication"))
        return { name, whyNotIsolated: "its kernel has not loaded the module br_netfilter" };
      if (OUT_OF_ADDRESSES.test(messageOf(error))) throw outOfAddresses();
      // Another run has just made it.
      if (!httpStatus(error) || !messageOf(error).includes("already exists")) throw error;
    }
    return { name: SHARED_NETWORK };
  }
}
