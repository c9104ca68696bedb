// Requests through a notebook's kernel, by way of `widget.js`. `viewer/widget.py` answers them.

export const IS_WIDGET = !!document.getElementById("kernel");

const PART_BYTES = 2 ** 22;

/** @typedef {{id: string, wantsMore?: boolean, size?: number, name?: string}} Reply */

/** @type {Map<string, (reply: Reply, buffers: BlobPart[]) => void>} By the request's id. */
const waiting = new Map();

addEventListener("message", ({ source, data }) => {
  if (IS_WIDGET && source === parent) waiting.get(data?.message?.id)?.(data.message, data.buffers);
});

/**
 * @param {object} message
 * @param {ArrayBuffer[]} buffers
 */
const tell = (message, buffers) => parent.postMessage({ message, buffers }, "*");

/**
 * @param {string} address
 * @param {Blob} body
 * @param {AbortSignal} [signal]
 * @param {(bytes: number) => void} [sent]
 * @returns {Promise<File>}
 */
export function askKernel(address, body, signal, sent) {
  // Every view of the widget hears every reply.
  const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  /** @type {BlobPart[]} */
  const parts = [];
  let offset = 0;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const end = () => {
      waiting.delete(id);
      signal?.removeEventListener("abort", abort);
    };
    const stop = (/** @type {unknown} */ reason) => {
      end();
      tell({ id }, []);
      reject(reason);
    };
    const abort = () => stop(signal?.reason);
    const sendPart = async (/** @type {object} */ message) => {
      sent?.(offset);
      const part = await body.slice(offset, (offset += PART_BYTES)).arrayBuffer();
      if (waiting.has(id)) tell(message, part.byteLength ? [part] : []);
    };
    signal?.addEventListener("abort", abort);
    waiting.set(id, ({ wantsMore, size, name = "" }, buffers) => {
      parts.push(...buffers);
      if (wantsMore) sendPart({ id }).catch(stop);
      if (size === undefined) return;
      end();
      const file = new File(parts, name);
      if (file.size === size) resolve(file);
      else reject(new Error("a part of the answer was lost on its way from the kernel"));
    });
    sendPart({ id, address, size: body.size }).catch(stop);
  });
}
