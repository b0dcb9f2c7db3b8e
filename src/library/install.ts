export { mailFault } from "../config/sections/digest.js";
export { type InstallPlan, type InstallResult, install } from "../install/install.js";
export { type InstallOptions, locate as locateInstallation } from "../install/plan.js";
export { assembleRelease } from "../install/release.js";
export { installSteps } from "../install/steps.js";
export { type UninstallOptions, type UninstallPlan, uninstall } from "../install/uninstall.js";
export { installCommand as installLine, placesOf } from "../systemd/installation.js";
