import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, ApiError, request, saveToken, token, useAction } from "@/api";
import { ErrorNotice, Notice, PageHead } from "@/components";

export function SignIn(): VNode {
  const [typed, setTyped] = useState("");
  const [isRemembered, setRemembered] = useState(false);
  const action = useAction();
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    field.current?.focus();
    return () => document.querySelector("main")?.focus();
  }, []);
  const submit = action.handler(async () => {
    const given = typed.trim();
    if (!/^[!-~]+$/.test(given)) throw new ApiError("A token has no spaces, and only plain ASCII.");
    await request(api(["findings"], { limit: 1 }), {}, given);
    saveToken(given, isRemembered);
  });
  return (
    <div class="narrow stack">
      <PageHead title="Sign in" />
      <form class="panel" onSubmit={submit}>
        {token.value && <Notice tone="unknown">Your token is no longer accepted.</Notice>}
        <label class="field">
          Token
          <input
            ref={field}
            type="password"
            required
            autocomplete="current-password"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <small>
          The token needs the scope read. Running jobs also needs submit, and changes need admin.
        </small>
        <label>
          <input type="checkbox" onChange={(event) => setRemembered(event.currentTarget.checked)} />{" "}
          Remember it in this browser
        </label>
        <ErrorNotice error={action.error} />
        <p>
          <button class="primary" aria-busy={action.isBusy}>
            Sign in
          </button>
        </p>
      </form>
    </div>
  );
}
