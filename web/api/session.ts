import { storage, Store, useStore } from "@/lib";
import type { Scope } from "./types";

const KEY = "vecbench-token";
// The time of the browser's last sign-out. Each tab keeps a copy, to tell when there was another.
const SIGN_OUT_KEY = "vecbench-signed-out";
const tab = storage("sessionStorage");
const browser = storage("localStorage");

// Drops this tab's token if any tab has signed out since it last looked, and returns whether so.
function applySignOut(): boolean {
  const last = browser?.getItem(SIGN_OUT_KEY);
  if (!last || last === tab?.getItem(SIGN_OUT_KEY)) return false;
  tab?.setItem(SIGN_OUT_KEY, last);
  tab?.removeItem(KEY);
  return true;
}
applySignOut();

// The token is sent in a header, never a cookie, so that other sites cannot make a browser send it.
export const token = new Store(tab?.getItem(KEY) ?? browser?.getItem(KEY) ?? null);

// Becomes true when the service rejects the token, or asks for one.
export const mustSignIn = new Store(false);

// What the service lets this page do. It is empty until that is known.
export const scopes = new Store<Scope[]>([]);

export function useMay(scope: Scope): boolean {
  return useStore(scopes).includes(scope);
}

function setToken(next: string | null): void {
  token.value = next;
  mustSignIn.value = next === null;
}

// Saves the token until the tab closes, or for good if `isRemembered`. Null removes it.
export function saveToken(next: string | null, isRemembered = false): void {
  for (const each of [tab, browser]) each?.removeItem(KEY);
  if (next) (isRemembered ? browser : tab)?.setItem(KEY, next);
  setToken(next);
}

export function signOut(): void {
  saveToken(null);
  browser?.setItem(SIGN_OUT_KEY, String(Date.now()));
  applySignOut();
}

// A page that the Back button restores has missed the storage events.
for (const event of ["storage", "pageshow"])
  addEventListener(event, () => applySignOut() && token.value && setToken(null));
