<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.opnum</groupId>
    <artifactId>opnum-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>opnum</artifactId>
  <name>opnum</name>
  <description>Fast, accurate and reproducible arrays, with the native library inside</description>

  <build>
    <resources>
      <resource>
        <directory>${opnum.native}/resources</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <version>3.6.0</version>
        <executions>
          <execution>
            <goals>
              <goal>add-source</goal>
            </goals>
            <configuration>
              <sources>
                <source>${opnum.native}/sources</source>
              </sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <!-- With one, installing the jar by itself would ask for the parent. -->
            <addMavenDescriptor>false</addMavenDescriptor>
            <manifestEntries>
              <Automatic-Module-Name>org.opnum</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>-Xcheck:jni</argLine>
          <environmentVariables>
            <!-- So that a use after free is not hidden. -->
            <OPNUM_CACHE_BYTES>0</OPNUM_CACHE_BYTES>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
