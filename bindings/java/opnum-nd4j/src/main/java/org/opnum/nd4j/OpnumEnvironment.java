package org.opnum.nd4j;

import org.nd4j.linalg.factory.Environment;
import org.opnum.Opnum;

/**
 * libnd4j's settings. The thread limit is opnum's, and the verbose and debug flags are those of the
 * executioner. Limits on memory, profiling and leak detection are refused. Helpers and thresholds
 * choose among libnd4j's own kernels, so they have no meaning here and are only remembered.
 */
final class OpnumEnvironment implements Environment {
  private volatile boolean isVerbose;
  private volatile boolean isDebug;
  private volatile boolean allowsHelpers = true;
  private volatile int tadThreshold = 1;
  private volatile int elementwiseThreshold = 1024;

  @Override
  public int blasMajorVersion() {
    return 0;
  }

  @Override
  public int blasMinorVersion() {
    return 0;
  }

  @Override
  public int blasPatchVersion() {
    return 0;
  }

  @Override
  public boolean isVerbose() {
    return isVerbose;
  }

  @Override
  public void setVerbose(boolean value) {
    isVerbose = value;
  }

  @Override
  public boolean isDebug() {
    return isDebug;
  }

  @Override
  public void setDebug(boolean value) {
    isDebug = value;
  }

  @Override
  public boolean isDebugAndVerbose() {
    return isDebug && isVerbose;
  }

  @Override
  public boolean isProfiling() {
    return false;
  }

  @Override
  public void setProfiling(boolean value) {
    if (value) {
      throw new UnsupportedOperationException("opnum has no native profiler; use OpCounters");
    }
  }

  @Override
  public boolean isDetectingLeaks() {
    return false;
  }

  @Override
  public void setLeaksDetector(boolean value) {
    if (value) {
      throw new UnsupportedOperationException("opnum has no leak detector; use Opnum.bytesInUse()");
    }
  }

  @Override
  public boolean helpersAllowed() {
    return allowsHelpers;
  }

  @Override
  public void allowHelpers(boolean value) {
    allowsHelpers = value;
  }

  @Override
  public int tadThreshold() {
    return tadThreshold;
  }

  @Override
  public void setTadThreshold(int value) {
    tadThreshold = value;
  }

  @Override
  public int elementwiseThreshold() {
    return elementwiseThreshold;
  }

  @Override
  public void setElementwiseThreshold(int value) {
    elementwiseThreshold = value;
  }

  @Override
  public int maxThreads() {
    return Opnum.threads();
  }

  @Override
  public void setMaxThreads(int count) {
    Opnum.setThreads(count);
  }

  @Override
  public int maxMasterThreads() {
    return maxThreads();
  }

  @Override
  public void setMaxMasterThreads(int count) {
    setMaxThreads(count);
  }

  @Override
  public boolean isCPU() {
    return true;
  }

  @Override
  public void setMaxPrimaryMemory(long bytes) {
    refuseLimit(bytes);
  }

  @Override
  public void setMaxSpecialMemory(long bytes) {
    refuseLimit(bytes);
  }

  @Override
  public void setMaxDeviceMemory(long bytes) {
    refuseLimit(bytes);
  }

  @Override
  public void setGroupLimit(int group, long bytes) {
    refuseLimit(bytes);
  }

  @Override
  public void setDeviceLimit(int device, long bytes) {
    refuseLimit(bytes);
  }

  @Override
  public long getGroupLimit(int group) {
    return 0;
  }

  @Override
  public long getDeviceLimit(int device) {
    return 0;
  }

  @Override
  public long getDeviceCouner(int device) {
    return Opnum.bytesInUse();
  }

  private static void refuseLimit(long bytes) {
    if (bytes > 0) {
      throw new UnsupportedOperationException("opnum's only limit on memory is the process's");
    }
  }
}
