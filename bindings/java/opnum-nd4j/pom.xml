<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.opnum</groupId>
    <artifactId>opnum-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>opnum-nd4j</artifactId>
  <name>opnum for ND4J</name>
  <description>A backend for ND4J and Deeplearning4j, in place of nd4j-native</description>

  <properties>
    <tests.on.nd4j>LegacyOpsTest,RandomStreamsTest,SavedGraphsTest</tests.on.nd4j>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.opnum</groupId>
      <artifactId>opnum</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-api</artifactId>
      <version>${nd4j.version}</version>
    </dependency>
    <!-- Only Java. Programs use its NativeOpsHolder to set the threads. -->
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native-api</artifactId>
      <version>${nd4j.version}</version>
    </dependency>
    <!-- nd4j-api's Pointer needs JavaCPP's own small library. -->
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>javacpp</artifactId>
      <version>1.5.7</version>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>javacpp</artifactId>
      <version>1.5.7</version>
      <classifier>linux-arm64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>javacpp</artifactId>
      <version>1.5.7</version>
      <classifier>windows-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native</artifactId>
      <version>${nd4j.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native</artifactId>
      <version>${nd4j.version}</version>
      <classifier>${nd4j.classifier}</classifier>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <!-- javac reads the stand-in for ND4J's NativeOps, and writes no class for it. -->
              <excludes>
                <exclude>org/nd4j/**</exclude>
              </excludes>
              <implicit>none</implicit>
              <compilerArgs combine.children="append">
                <arg>-Xprefer:source</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <!-- With opnum as the only backend. -->
          <execution>
            <id>default-test</id>
            <configuration>
              <excludes>
                <exclude>${tests.on.nd4j}</exclude>
              </excludes>
              <classpathDependencyExcludes>
                org.nd4j:nd4j-native,org.nd4j:nd4j-native-preset,org.bytedeco:openblas
              </classpathDependencyExcludes>
            </configuration>
          </execution>
          <!-- With nd4j-native as the only backend, to call both native libraries side by side. -->
          <execution>
            <id>on-nd4j</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <includes>
                <include>${tests.on.nd4j}</include>
              </includes>
              <classesDirectory>${project.build.testOutputDirectory}</classesDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>org.opnum.nd4j</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
