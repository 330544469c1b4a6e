import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { api, scopes, type Session, signOut, token, usePolling } from "@/api";

// Loads what the token may do, and shows who is signed in. Polling notices a revoked token.
export function Account(): VNode | null {
  const session = usePolling<Session>(api(["session"])).data;
  useLayoutEffect(() => {
    scopes.value = session?.scopes ?? [];
    return () => void (scopes.value = []);
  }, [session]);
  if (!token.value) return null;
  return (
    <span class="account">
      <span title={session?.scopes.join(", ")}>
        {session?.name ?? "Signed in"}
        {session?.scopes.includes("submit") === false && " (read only)"}
      </span>
      <button type="button" onClick={signOut}>
        Sign out
      </button>
    </span>
  );
}
